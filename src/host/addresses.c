#include "host/addresses.h"

int by_address(const void *a, const void *b) {
  uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return ORDER(x, y);
}

// Sorts by one byte after another, from the lowest. Addresses in one file differ in few of their bytes, so
// this is many times as fast as qsort.
static void radix_sort(uint64_t *items, size_t count) {
  uint64_t *from = items, *to = reallocate(NULL, count, sizeof *to), *spare = to, differing = 0;
  for (size_t i = 0; i < count; i++) differing |= items[i] ^ items[0];
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if (!(differing >> shift & UINT8_MAX)) continue;
    size_t next[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) next[(from[i] >> shift & UINT8_MAX) + 1]++;
    for (size_t byte = 0; byte < UINT8_MAX; byte++) next[byte + 1] += next[byte];
    for (size_t i = 0; i < count; i++) to[next[from[i] >> shift & UINT8_MAX]++] = from[i];
    uint64_t *sorted = to;
    to = from;
    from = sorted;
  }
  if (from != items) memcpy(items, from, count * sizeof *items);
  release(spare);
}

void sort_addresses(Addresses *addresses) {
  enum { FEWEST_FOR_RADIX_SORT = 64 };
  if (!addresses->count) return;
  if (addresses->count < FEWEST_FOR_RADIX_SORT)
    SORT(*addresses, by_address);
  else
    radix_sort(addresses->items, addresses->count);
  size_t kept = 1;
  for (size_t i = 1; i < addresses->count; i++)
    if (addresses->items[i] != addresses->items[kept - 1]) addresses->items[kept++] = addresses->items[i];
  addresses->count = kept;
}

// Written so that the loop has no branch to mispredict.
size_t rank_of(Addresses sorted, uint64_t address) {
  if (!sorted.count) return 0;
  size_t low = 0;
  for (size_t span = sorted.count; span > 1; span -= span / 2)
    low = sorted.items[low + span / 2] <= address ? low + span / 2 : low;
  return low + (sorted.items[low] <= address);
}

bool has_address(Addresses sorted, uint64_t address) {
  size_t rank = rank_of(sorted, address);
  return rank && sorted.items[rank - 1] == address;
}
