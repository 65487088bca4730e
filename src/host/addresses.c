#include "host/addresses.h"

int by_address(const void *a, const void *b) {
  uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return ORDER(x, y);
}

void sort_addresses(Addresses *addresses) {
  if (!addresses->count) return;
  SORT(*addresses, by_address);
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
