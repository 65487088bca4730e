#include "base/bytes.h"

#include <string.h>

Bytes bytes_of(const void *data, size_t size) { return (Bytes){data, size}; }

Bytes bytes_of_text(const char *text) { return bytes_of(text, strlen(text)); }

Bytes text_with_nul(const char *text) { return bytes_of(text, strlen(text) + 1); }

Bytes bytes_from(Bytes bytes, uint64_t offset) {
  return offset < bytes.size ? bytes_of(bytes.data + offset, bytes.size - offset) : (Bytes){0};
}

const char *text_at(Bytes bytes, uint64_t offset) {
  Bytes rest = bytes_from(bytes, offset);
  return rest.size && memchr(rest.data, 0, rest.size) ? (const char *)rest.data : NULL;
}

bool same_bytes(Bytes a, Bytes b) { return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size)); }

bool bytes_hold(Bytes bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size && size <= bytes.size - offset;
}

bool bytes_start_with(Bytes bytes, const char *magic) {
  return bytes.size >= strlen(magic) && !memcmp(bytes.data, magic, strlen(magic));
}

Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size) {
  return (Bytes){bytes.data ? bytes.data + offset : NULL, size};
}

uint64_t little_endian(Bytes bytes, uint64_t offset, size_t width) {
  uint64_t value = 0;
  while (width--) value = value << 8 | bytes.data[offset + width];
  return value;
}

uint64_t big_endian(Bytes bytes, uint64_t offset, size_t width) {
  uint64_t value = 0;
  for (size_t i = 0; i < width; i++) value = value << 8 | bytes.data[offset + i];
  return value;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

uint64_t bytes_hash(Bytes bytes) {
  uint64_t hash = bytes.size, word;
  size_t at = 0;
  for (; at + sizeof word <= bytes.size; at += sizeof word) {
    memcpy(&word, bytes.data + at, sizeof word);
    hash = mix(hash, word);
  }
  return mix(mix(hash, little_endian(bytes, at, bytes.size - at)), 0);
}

uint64_t text_hash(const char *text) { return bytes_hash(bytes_of_text(text)); }

bool bytes_contain(Bytes bytes, const char *text) {
  return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}
