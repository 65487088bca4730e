// The cache of an incremental build: a folder of files, each named by the digest of what it was made from.
// Builds and machines share it with no lock, since an entry appears whole by a rename, and is checked when it
// is read. Nothing here fails: a cache that cannot be used costs only time.
#pragma once
#include "base/base.h"

typedef VECTOR(Bytes) Pieces;

typedef struct {
  size_t entries;
  uint64_t bytes;
} CacheUse;

const char *cache_folder(void); // NULL if the environment gives none
uint64_t cache_limit(void);     // in bytes; fails for a setting that makes no sense

Bytes cached(Digest key); // empty if it is missing or damaged
void add_to_cache(Digest key, Pieces contents);

void cache_bytes(Digest key, Bytes contents);
bool restore_from_cache(Digest key, const char *path); // says whether the cache had it
// Removes the entries that were used longest ago, until the rest fit. Returns what is left.
CacheUse trim_cache(uint64_t limit);
