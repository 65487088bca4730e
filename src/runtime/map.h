// A map from numbers to pointers. One thread at a time may write, while any number read without a lock.
#pragma once
#include "runtime/carried.h"

typedef struct {
  struct MapBlock *block; // NULL while it is empty
} Map;

CARRIED void *map_get(const Map *map, uint64_t key); // NULL when absent
CARRIED void map_put(Map *map, uint64_t key, void *value);
CARRIED void map_clear(Map *map); // frees it, so there must be no reader
