#include "runtime/bound/translations.h"

#include <string.h>

// Cuckoo hashing: a pointer takes one of its two places, and whatever was there moves to its other one.
static bool place_source(const PointerSource **places, const PointerSource *source, uint64_t factor,
                         unsigned bits) {
  size_t place = place_of_pointer(source->pointer, factor, bits, 0);
  for (unsigned moves = 0; moves < 8 * bits; moves++) {
    const PointerSource *former = places[place];
    places[place] = source;
    if (!former || former->pointer == source->pointer) return true;
    source = former;
    size_t first = place_of_pointer(source->pointer, factor, bits, 0);
    place = place == first ? place_of_pointer(source->pointer, factor, bits, 1) : first;
  }
  return false;
}

static bool place_sources(const PointerSource **places, const PointerList *sources, uint64_t factor,
                          unsigned bits) {
  memset((void *)places, 0, sizeof *places << bits);
  EACH_POINTER(const PointerSource, source, *sources)
    if (!place_source(places, source, factor, bits)) return false;
  return true;
}

TranslationTable lay_out_translations(const PointerList *sources, unsigned bits) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  TranslationTable table = {.factor = golden_ratio};
  if (!bits) return table;
  size_t count = (size_t)1 << bits;
  const PointerSource **places = (const PointerSource **)carried_allocate(count, sizeof *places);
  while (!place_sources(places, sources, table.factor, bits)) table.factor *= golden_ratio;
  table.size = VERSION_COUNT * count * sizeof(Translation);
  table.entries = carried_allocate(table.size, 1);
  for (size_t i = 0; i < VERSION_COUNT * count; i++) {
    const PointerSource *source = places[i % count];
    if (source) table.entries[i] = (Translation){source->pointer, source->versions[i / count]};
  }
  carried_free((void *)places);
  return table;
}

unsigned bits_for_translations(size_t source_count) {
  unsigned bits = 4;
  while ((size_t)1 << bits < 4 * source_count) bits++;
  return bits;
}
