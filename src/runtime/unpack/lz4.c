// Unpacks an LZ4 block, which is how CUDA 12 packs the PTX in a fat binary.
#include "runtime/unpack/unpack.h"

// A length of 15 goes on in the bytes that follow.
static size_t lz4_length(PackedBytes *packed, size_t length) {
  for (bool goes_on = length == 15; goes_on && packed->at < packed->end; packed->at++) {
    length += *packed->at;
    goes_on = *packed->at == 255;
  }
  return length;
}

bool unpack_lz4_block(PackedBytes packed, PlainBytes *plain) {
  enum { SHORTEST_MATCH = 4 };
  while (packed.at < packed.end) {
    unsigned token = *packed.at++;
    size_t literals = lz4_length(&packed, token >> 4);
    if (!copy_literals(plain, &packed, literals)) return false;
    if (packed_size(packed) < 2) break;
    size_t distance = packed.at[0] | (size_t)packed.at[1] << 8;
    packed.at += 2;
    if (!copy_match(plain, distance, lz4_length(&packed, token & 15) + SHORTEST_MATCH)) return false;
  }
  return packed.at == packed.end;
}
