#include "base/memory.h"

#include "base/message.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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

void release_later(void (*release)(void *), void *resource) {
  Resource *entry = NEW(Resource);
  *entry = (Resource){release, resource, resources};
  resources = entry;
}

void release_memory(void) {
  for (; resources; resources = resources->next) resources->release(resources->resource);
  for (Header *header = blocks.next, *next; header != &blocks; header = next) {
    next = header->next;
    free(header);
  }
  blocks = (Header){&blocks, &blocks};
}
