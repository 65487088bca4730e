// Sorted lists of addresses in host code or data. The call graph names its nodes by address, so these serve
// as its sets.
#pragma once
#include "format/dynamic.h"

int by_address(const void *a, const void *b); // for SORT, of items whose first field is one
void sort_addresses(Addresses *addresses);    // and drops repeats

// How many of the sorted addresses are at or below `address`.
size_t rank_of(Addresses sorted, uint64_t address);
bool has_address(Addresses sorted, uint64_t address);
