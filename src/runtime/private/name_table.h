// A hash table of names, which a link writes and the loaded file reads in place. It holds only the names'
// hashes.
#pragma once
#include <stdint.h>
#include <string.h>

typedef struct {
  uint64_t hash; // 0 in a free slot
  uint32_t value, flags;
} NameSlot;

typedef struct {
  const NameSlot *slots;
  uint32_t size; // at least one slot is free
} NameTable;

static inline uint64_t mix_hash(uint64_t hash, uint64_t word) {
  __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

// Files store these hashes, so this function must not change. It takes eight bytes at a time, because C++
// names are long and the loader is waiting.
static inline uint64_t name_hash(const char *name, size_t length) {
  uint64_t hash = mix_hash(UINT64_C(0x243f6a8885a308d3), length), word = 0;
  for (size_t at = 0; at + 8 < length; at += 8) {
    __builtin_memcpy(&word, name + at, 8);
    hash = mix_hash(hash, word);
  }
  if (length >= 8) __builtin_memcpy(&word, name + length - 8, 8);
  for (size_t at = 0; length < 8 && at < length; at++) word = word << 8 | (unsigned char)name[at];
  return mix_hash(hash, word) | 1;
}

static inline uint64_t hash_of_name(const char *name) { return name_hash(name, strlen(name)); }

// The slot that has the hash, or the free one where it would go.
static inline const NameSlot *place_of_name(NameTable table, uint64_t hash) {
  uint32_t at = (uint32_t)((hash >> 32) * table.size >> 32);
  while (table.slots[at].hash && table.slots[at].hash != hash) at = at + 1 < table.size ? at + 1 : 0;
  return &table.slots[at];
}

static inline const NameSlot *find_name(NameTable table, uint64_t hash) {
  const NameSlot *slot = place_of_name(table, hash);
  return slot->hash ? slot : NULL;
}
