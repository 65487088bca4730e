#include "base/buffer.h"

#include "base/memory.h"
#include <string.h>

void put_bytes(Buffer *buffer, Bytes bytes) {
  if (!bytes.size) return;
  if (buffer->size + bytes.size > buffer->capacity) {
    buffer->capacity = 2 * (buffer->size + bytes.size);
    buffer->data = reallocate(buffer->data, buffer->capacity, 1);
  }
  memcpy(buffer->data + buffer->size, bytes.data, bytes.size);
  buffer->size += bytes.size;
}

void put_text(Buffer *buffer, const char *text) { put_bytes(buffer, text_with_nul(text)); }

void put_number(Buffer *buffer, uint64_t number, size_t width) {
  unsigned char bytes[sizeof number];
  for (size_t i = 0; i < width; i++) bytes[i] = (unsigned char)(number >> 8 * i);
  put_bytes(buffer, bytes_of(bytes, width));
}

Bytes contents_of(Buffer buffer) { return bytes_of(buffer.data, buffer.size); }

const char *take_text(Bytes *rest) {
  const char *text = text_at(*rest, 0);
  *rest = text ? bytes_from(*rest, strlen(text) + 1) : (Bytes){0};
  return text;
}

uint64_t take_number(Bytes *rest, size_t width) {
  uint64_t number = rest->size < width ? 0 : little_endian(*rest, 0, width);
  *rest = bytes_from(*rest, width);
  return number;
}

Strings texts_in(Bytes bytes) {
  Strings texts = {0};
  for (const char *text; (text = take_text(&bytes));) PUSH(texts, text);
  return texts;
}
