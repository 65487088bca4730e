#include "base/memory.h"

#include "base/message.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Each block is a malloc of its own, so that a sanitizer sees an overrun.
typedef struct Header {
  struct Header *previous, *next;
} Header;

static Header blocks = {&blocks, &blocks};

static void *listed(Header *header, bool is_new) {
  if (!header) fail("out of memory");
  if (is_new) *header = (Header){&blocks, blocks.next};
  header->previous->next = header;
  header->next->previous = header;
  return header + 1;
}

void *reallocate(void *block, size_t count, size_t size) {
  if (size && count > (SIZE_MAX - sizeof(Header)) / size) fail("out of memory");
  return listed(realloc(block ? (Header *)block - 1 : NULL, sizeof(Header) + count * size), !block);
}

void *allocate(size_t count, size_t size) { return memset(reallocate(NULL, count, size), 0, count * size); }

void *allocate_large(size_t size) {
  enum { HUGE_PAGE = 2 << 20 };
  if (size < HUGE_PAGE / 2 || size > SIZE_MAX / 2) return reallocate(NULL, size, 1);
  size = (sizeof(Header) + size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  Header *header = aligned_alloc(HUGE_PAGE, size);
  madvise(header, size, MADV_HUGEPAGE);
  return listed(header, true);
}

void release(const void *block) {
  if (!block) return;
  Header *header = (Header *)block - 1;
  header->previous->next = header->next;
  header->next->previous = header->previous;
  free(header);
}

void release_memory(void) {
  for (Header *header = blocks.next, *next; header != &blocks; header = next) {
    next = header->next;
    free(header);
  }
  blocks = (Header){&blocks, &blocks};
}
