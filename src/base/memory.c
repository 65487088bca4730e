#include "base/memory.h"

#include "base/message.h"
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Every block is on one list, for release_memory(). Each is a malloc of its own and not part of an arena, so
// that a sanitizer sees an overrun.
typedef struct Header {
  struct Header *previous, *next;
} Header;

static Header blocks = {&blocks, &blocks};

static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_blocks(void) { pthread_mutex_lock(&blocks_lock); }
static void unlock_blocks(void) { pthread_mutex_unlock(&blocks_lock); }

// If fork() came while another thread held the lock, the child could never take it.
__attribute__((constructor)) static void guard_forks(void) {
  pthread_atfork(lock_blocks, unlock_blocks, unlock_blocks);
}

static void *listed(Header *header) {
  if (!header) fail("out of memory");
  lock_blocks();
  *header = (Header){&blocks, blocks.next};
  blocks.next->previous = header;
  blocks.next = header;
  unlock_blocks();
  return header + 1;
}

static Header *unlisted(const void *block) {
  if (!block) return NULL;
  Header *header = (Header *)block - 1;
  lock_blocks();
  header->previous->next = header->next;
  header->next->previous = header->previous;
  unlock_blocks();
  return header;
}

void *reallocate(void *block, size_t count, size_t size) {
  if (size && count > (SIZE_MAX - sizeof(Header)) / size) fail("out of memory");
  return listed(realloc(unlisted(block), sizeof(Header) + count * size));
}

void *allocate(size_t count, size_t size) { return memset(reallocate(NULL, count, size), 0, count * size); }

void *allocate_large(size_t size) {
  enum { HUGE_PAGE = 2 << 20 };
  if (size < HUGE_PAGE / 2 || size > SIZE_MAX / 2) return reallocate(NULL, size, 1);
  size = (sizeof(Header) + size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  Header *header = aligned_alloc(HUGE_PAGE, size);
  madvise(header, size, MADV_HUGEPAGE);
  return listed(header);
}

void release(const void *block) { free(unlisted(block)); }

void release_memory(void) {
  for (Header *header = blocks.next, *next; header != &blocks; header = next) {
    next = header->next;
    free(header);
  }
  blocks = (Header){&blocks, &blocks};
}
