// To repoint a reference to thread-local data, the binder must know where the file's own block is. For two of
// the ways to reach such data, only the loader can say. So a link whose objects use one of those ways adds a
// piece with an *anchor*: a thread-local byte that is reached in the same way.
#pragma once
#include <stddef.h>

static inline char *thread_pointer(void) {
  char *pointer;
#ifdef __x86_64__
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
  __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
  return pointer;
}

// One copy serves the whole file. The binder's references are not hidden, because gold would resolve a
// missing one to the file's base.
#ifndef THREAD_DATA_PIECE
#define THREAD_DATA_PIECE __attribute__((weak, visibility("default")))
#endif

// NOLINTBEGIN(bugprone-reserved-identifier)
// From thread_offsets.c, for the initial-exec model: the distance from the thread pointer to the file's
// block.
THREAD_DATA_PIECE ptrdiff_t __cudasep_block_offset1(size_t module);

// From thread_descriptors.c: fills in a TLS descriptor for this offset in the file's block.
THREAD_DATA_PIECE void __cudasep_fill_descriptor1(size_t descriptor[2], size_t module, size_t offset);

void *__tls_get_addr(const size_t module_and_offset[2]);
// NOLINTEND(bugprone-reserved-identifier)
