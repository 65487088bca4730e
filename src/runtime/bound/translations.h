// Lays out the table in which a bound image looks up pointers to functions (runtime/ptx/writer.h).
#pragma once
#include "runtime/ptx/writer.h"

typedef struct {
  uint64_t pointer;         // that may arrive
  const uint64_t *versions; // of the function to call in its place
} PointerSource;

typedef struct {
  Translation *entries; // from carried_allocate()
  size_t size;          // in bytes; 0 with no bits
  uint64_t factor;      // an odd one
} TranslationTable;

CARRIED unsigned bits_for_translations(size_t source_count);

// The sources fill at most a quarter of the table. Of two with one pointer, either counts.
CARRIED TranslationTable lay_out_translations(const PointerList *sources, unsigned bits);
