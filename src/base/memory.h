// Memory that lasts as long as the run. The programs are short-lived, so nothing is freed singly.
#pragma once
#include <stddef.h>

// Zeroed memory for `count` items. Never NULL.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
#define NEW(type) ((type *)allocate(1, sizeof(type)))

// For megabytes that are written once: not zeroed, and in huge pages, which spares most page faults.
void *allocate_large(size_t size) __attribute__((returns_nonnull));

// Resizes a block from allocate(), or starts one from NULL. New bytes are not zeroed.
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

// Has release_memory() call `release(resource)`.
void release_later(void (*release)(void *), void *resource);

// For work on one large piece after another: release_since() frees what came after the mark, so nothing
// that is first allocated in between may be kept.
void *mark_memory(void);
void release_since(void *mark);
void *release_since_but(void *mark, void *block); // keeps that one block, and returns it

// Frees everything, for a process that handles input after input, as a fuzzer does.
void release_memory(void);
