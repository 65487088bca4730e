// nvcc compresses the PTX in a fat binary: with LZ4 up to CUDA 12, and with Zstandard since. Users' libraries
// may need nothing but libc, so they carry these decoders. cudasep's own programs use the real libraries.
#pragma once
#include "runtime/carried.h"
#include <string.h>

typedef struct {
  const unsigned char *at, *end;
} PackedBytes;

typedef struct {
  unsigned char *start, *at, *end;
} PlainBytes;

// Each advances `plain->at`. False for damaged input, or if the result does not fit.
CARRIED bool unpack_lz4_block(PackedBytes packed, PlainBytes *plain);
CARRIED bool unpack_zstd_frame(PackedBytes packed, PlainBytes *plain);

static inline size_t packed_size(PackedBytes packed) { return (size_t)(packed.end - packed.at); }

static inline bool copy_literals(PlainBytes *plain, PackedBytes *literals, size_t count) {
  if (count > packed_size(*literals) || count > (size_t)(plain->end - plain->at)) return false;
  memcpy(plain->at, literals->at, count);
  plain->at += count;
  literals->at += count;
  return true;
}

// The source may overlap what is being written.
static inline bool copy_match(PlainBytes *plain, size_t distance, size_t count) {
  if (!distance || distance > (size_t)(plain->at - plain->start) || count > (size_t)(plain->end - plain->at))
    return false;
  for (const unsigned char *from = plain->at - distance; count;) {
    size_t step = (size_t)(plain->at - from) < count ? (size_t)(plain->at - from) : count;
    memcpy(plain->at, from, step);
    plain->at += step;
    count -= step;
  }
  return true;
}
