// The files of this folder are compiled into users' libraries when those are linked, and need nothing but
// libc and the CUDA runtime. A generated stub includes them all, with every name static. cudasep's programs
// compile some of them as ordinary sources, so that the link, check and the loader decide alike.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef CUDASEP_STUB
#define CARRIED static __attribute__((unused))
#define CARRIED_DATA static
#else
#define CARRIED
#define CARRIED_DATA extern
#endif

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

// Zeroed memory, never NULL. The stub and the programs each define these two.
CARRIED void *carried_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
CARRIED void carried_free(void *block);
#define CREATE(type) ((type *)carried_allocate(1, sizeof(type)))

// FNV-1a
static inline uint64_t hash_of_bytes(const char *bytes, size_t size) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  while (size--) hash = (hash ^ (unsigned char)*bytes++) * UINT64_C(0x100000001b3);
  return hash;
}

static inline uint64_t joined_hash(const char *name) { return hash_of_bytes(name, __builtin_strlen(name)); }
