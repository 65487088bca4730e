// Memory that lasts as long as the run. The programs are short-lived, so only large blocks are released.
#pragma once
#include "base/bytes.h"

// Zeroed memory for `count` items. Never NULL.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
#define NEW(type) ((type *)allocate(1, sizeof(type)))

// Lets a function store an answer in a field of a const value, which must lie on the heap. This is only for
// what is read on demand, where no caller can tell whether it had been read before: C++'s `mutable`.
#define REMEMBERED(type, field) (*(type *)&(field)) // NOLINT(bugprone-macro-parentheses): a type

// For megabytes that are written once: not zeroed, and in huge pages, which spares most page faults.
void *allocate_large(size_t size) __attribute__((returns_nonnull));

// Resizes a block from allocate(), or starts one from NULL. New bytes are not zeroed.
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

void release(const void *block); // one from any of these, or NULL

// Frees everything, for a process that handles input after input, as a fuzzer does.
void release_memory(void);
