#include "format/loader_cache.h"

#define MAGIC "glibc-ld.so.cache1.1"

enum { COUNT_FIELD = 20, HEADER_SIZE = 48 };
enum { ENTRY_NAME = 4, ENTRY_PATH = 8, ENTRY_CAPABILITIES = 16, ENTRY_SIZE = 24 };

static const char *text_named_at(Bytes cache, uint64_t field) {
  const char *text = text_at(cache, little_endian(cache, field, 4));
  return text ? text : "";
}

Strings cached_libraries(Bytes cache, const char *soname) {
  Strings paths = {0};
  // Before glibc 2.32, a table in an older format comes first.
  const unsigned char *start = cache.size ? memmem(cache.data, cache.size, MAGIC, strlen(MAGIC)) : NULL;
  if (!start) return paths;
  cache = bytes_of(start, cache.size - (size_t)(start - cache.data));
  uint64_t count = cache.size < HEADER_SIZE ? 0 : little_endian(cache, COUNT_FIELD, 4);
  for (uint64_t at = HEADER_SIZE; count-- && bytes_hold(cache, at, ENTRY_SIZE); at += ENTRY_SIZE)
    if (same(text_named_at(cache, at + ENTRY_NAME), soname) &&
        !little_endian(cache, at + ENTRY_CAPABILITIES, 8))
      PUSH(paths, text_named_at(cache, at + ENTRY_PATH));
  return paths;
}
