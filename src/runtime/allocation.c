// Memory, for the code of this folder in users' libraries.
#include "runtime/carried.h"
#include <stdlib.h>

void *carried_allocate(size_t count, size_t size) {
  void *block = calloc(count ? count : 1, size);
  if (!block) abort();
  return block;
}

void carried_free(void *block) { free(block); }
