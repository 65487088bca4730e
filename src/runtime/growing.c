#include "runtime/growing.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *moved_to_larger_block(void *block, size_t size, size_t new_size) {
  void *larger = carried_allocate(new_size, 1);
  if (size) memcpy(larger, block, size);
  carried_free(block);
  return larger;
}

static char *extend_text(GrowingText *text, size_t size) {
  if (text->size + size >= text->capacity) {
    text->capacity = 2 * (text->size + size) + 64;
    text->data = moved_to_larger_block(text->data, text->size, text->capacity);
  }
  text->size += size;
  text->data[text->size] = 0;
  return text->data + text->size - size;
}

void append_bytes(GrowingText *text, const void *bytes, size_t size) {
  if (size) memcpy(extend_text(text, size), bytes, size);
}

void append_format(GrowingText *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  va_start(arguments, format);
  vsnprintf(extend_text(text, size), size + 1, format, arguments);
  va_end(arguments);
}

void append_pointer(PointerList *list, const void *item) {
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 4;
    list->items =
        moved_to_larger_block((void *)list->items, list->count * sizeof item, list->capacity * sizeof item);
  }
  list->items[list->count++] = (void *)item;
}
