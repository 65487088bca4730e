// Sorted lists of addresses in host code or data. The call graph names its nodes by address, so these serve
// as its sets.
#pragma once
#include "format/dynamic.h"

void sort_addresses(Addresses *addresses); // and drops repeats

// How many of the sorted addresses are at or below `address`.
size_t rank_of(Addresses sorted, uint64_t address);
bool has_address(Addresses sorted, uint64_t address);
