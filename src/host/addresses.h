// Sorted lists of addresses.
#pragma once
#include "format/dynamic.h"

void sort_addresses(Addresses *addresses); // and drops repeats

// How many of the sorted addresses are at or below `address`.
size_t rank_of(Addresses sorted, uint64_t address);
bool has_address(Addresses sorted, uint64_t address);
