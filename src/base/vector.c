#include "base/vector.h"

#include "base/memory.h"
#include <string.h>

// Makes room for one more item, and for the zeroed item that follows the last.
void *vector_reserve(void *items, size_t count, size_t *capacity, size_t size) {
  if (count + 2 > *capacity) {
    *capacity = 2 * count + 4;
    items = reallocate(items, *capacity, size);
  }
  memset((char *)items + (count + 1) * size, 0, size);
  return items;
}

void add_list(Strings *strings, const char *const *list) {
  for (; *list; list++) PUSH(*strings, *list);
}

void add_all(Strings *strings, Strings more) {
  EACH(item, more) PUSH(*strings, item);
}

Strings strings_of(const char *const *list) {
  Strings strings = {0};
  add_list(&strings, list);
  return strings;
}

Strings strings_from(Strings strings, size_t first) {
  Strings rest = {0};
  for (size_t i = first; i < strings.count; i++) PUSH(rest, strings.items[i]);
  return rest;
}

size_t count_before(const void *key, const void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *)) {
  size_t low = 0;
  while (low < count) {
    size_t middle = (low + count) / 2;
    if (compare((const char *)items + middle * size, key) < 0)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}
