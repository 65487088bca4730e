#include "runtime/map.h"

typedef struct {
  uint64_t key;
  void *value; // NULL in a free slot
} MapSlot;

typedef struct MapBlock {
  struct MapBlock *smaller; // a reader may still be in it
  size_t mask, count;
  MapSlot slots[];
} MapBlock;

// The slot that has the key, or the free one where it would go. `value` is what it held at that moment.
static MapSlot *slot_for(MapBlock *block, uint64_t key, void **value) {
  for (size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
    MapSlot *slot = &block->slots[at & block->mask];
    *value = LOAD(slot->value);
    if (!*value || slot->key == key) return slot;
  }
}

void *map_get(const Map *map, uint64_t key) {
  MapBlock *block = LOAD(map->block);
  void *value = NULL;
  if (block) slot_for(block, key, &value);
  return value;
}

static void put_in_block(MapBlock *block, uint64_t key, void *value) {
  void *former;
  MapSlot *slot = slot_for(block, key, &former);
  if (!former) {
    slot->key = key;
    block->count++;
  }
  STORE(slot->value, value);
}

void map_put(Map *map, uint64_t key, void *value) {
  MapBlock *old = map->block;
  if (!old || 2 * old->count > old->mask) {
    size_t size = old ? 4 * (old->mask + 1) : 16;
    MapBlock *block = carried_allocate(1, sizeof *block + size * sizeof(MapSlot));
    block->smaller = old;
    block->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
      if (old->slots[i].value) put_in_block(block, old->slots[i].key, old->slots[i].value);
    STORE(map->block, block);
  }
  put_in_block(map->block, key, value);
}

void map_clear(Map *map) {
  while (map->block) {
    MapBlock *block = map->block;
    map->block = block->smaller;
    carried_free(block);
  }
}
