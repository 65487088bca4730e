#include "format/crel.h"

#include <elf.h>

enum { HAS_ADDENDS = 4, SHIFT_MASK = 3, FLAG_BITS = 3 };
enum { NEW_SYMBOL = 1, NEW_TYPE = 2, NEW_ADDEND = 4, CONTINUES = 0x80 };

typedef struct {
  Bytes rest;
  bool ran_out;
} Cursor;

static uint64_t next_byte(Cursor *cursor) {
  cursor->ran_out |= !cursor->rest.size;
  return take_number(&cursor->rest, 1);
}

static uint64_t next_leb128(Cursor *cursor, bool is_signed) {
  uint64_t value = 0, byte = CONTINUES;
  unsigned shift = 0;
  for (; byte & CONTINUES && shift < 64; shift += 7) {
    byte = next_byte(cursor);
    value |= (byte % CONTINUES) << shift;
  }
  return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

// The table starts with a count and flags. Each relocation then stores only the fields that differ from the
// previous one's, as differences. Its first byte says which fields those are.
bool expand_compact_relocations(Bytes compact, Bytes *expanded) {
  Cursor cursor = {compact, false};
  uint64_t header = next_leb128(&cursor, false), count = header >> FLAG_BITS;
  if (!(header & HAS_ADDENDS) || count > compact.size) return false;
  Elf64_Rela *entries = allocate(count, sizeof *entries);
  uint64_t offset = 0, symbol = 0, type = 0, addend = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t first = next_byte(&cursor);
    offset += (first % CONTINUES) >> FLAG_BITS;
    if (first & CONTINUES) offset += next_leb128(&cursor, false) << (7 - FLAG_BITS);
    if (first & NEW_SYMBOL) symbol += next_leb128(&cursor, true);
    if (first & NEW_TYPE) type += next_leb128(&cursor, true);
    if (first & NEW_ADDEND) addend += next_leb128(&cursor, true);
    entries[i] =
        (Elf64_Rela){offset << (header & SHIFT_MASK), symbol << 32 | (uint32_t)type, (int64_t)addend};
  }
  *expanded = bytes_of(entries, count * sizeof *entries);
  return !cursor.ran_out;
}
