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

typedef struct Resource {
  void (*release)(void *);
  void *resource;
  struct Resource *next;
} Resource;

static Header blocks = {&blocks, &blocks};
static Resource *resources;

void *reallocate(void *block, size_t count, size_t size) {
  if (size && count > (SIZE_MAX - sizeof(Header)) / size) fail("out of memory");
  Header *header = realloc(block ? (Header *)block - 1 : NULL, sizeof(Header) + count * size);
  if (!header) fail("out of memory");
  if (!block) *header = (Header){&blocks, blocks.next};
  header->previous->next = header;
  header->next->previous = header;
  return header + 1;
}

void *allocate(size_t count, size_t size) { return memset(reallocate(NULL, count, size), 0, count * size); }

void *allocate_large(size_t size) {
  enum { HUGE_PAGE = 2 << 20 };
  if (size < HUGE_PAGE / 2 || size > SIZE_MAX / 2) return reallocate(NULL, size, 1);
  size_t pages = (size + HUGE_PAGE - 1) / HUGE_PAGE;
  char *block = reallocate(NULL, pages + 1, HUGE_PAGE);
  block += -(uintptr_t)block % HUGE_PAGE;
  madvise(block, pages * HUGE_PAGE, MADV_HUGEPAGE);
  return block;
}

void release_later(void (*release)(void *), void *resource) {
  Resource *entry = NEW(Resource);
  *entry = (Resource){release, resource, resources};
  resources = entry;
}

static void release_until(const Resource *last_kept, Header *first_kept) {
  for (; resources != last_kept; resources = resources->next) resources->release(resources->resource);
  for (Header *header = blocks.next, *next; header != first_kept; header = next) {
    next = header->next;
    free(header);
  }
  blocks.next = first_kept;
  first_kept->previous = &blocks;
}

void *mark_memory(void) {
  Resource *mark = NEW(Resource);
  mark->next = resources;
  return mark;
}

void release_since(void *mark) { release_until(((Resource *)mark)->next, (Header *)mark - 1); }

void *release_since_but(void *mark, void *block) {
  Header *header = (Header *)block - 1;
  header->previous->next = header->next;
  header->next->previous = header->previous;
  release_since(mark);
  *header = (Header){&blocks, blocks.next};
  blocks.next = header->next->previous = header;
  return block;
}

void release_memory(void) { release_until(NULL, &blocks); }
