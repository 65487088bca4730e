#include "format/host_lto.h"

bool is_for_host_lto(const Section *section) {
  return starts_with(section->name, ".gnu.lto_") || same(section->name, ".llvm.lto");
}

// In GCC's table, an entry has a name, a COMDAT group's name, a byte each for kind and visibility, an 8-byte
// size and a 4-byte slot number. Since GCC 10 there is a second table, `types`: a version byte, and then two
// bytes for each symbol, of which the first tells functions from variables.
static void add_gcc_symbols(Symbols *symbols, Bytes table, Bytes types) {
  enum { DEFINED, WEAKLY_DEFINED, UNDEFINED, WEAKLY_UNDEFINED, COMMON, TYPE_VARIABLE = 2 };
  static const uint8_t visibilities[] = {STV_DEFAULT, STV_PROTECTED, STV_INTERNAL, STV_HIDDEN};
  take_number(&types, 1);
  for (const char *name; (name = take_text(&table)) && take_text(&table);) {
    uint64_t kind = take_number(&table, 1);
    uint64_t visibility = take_number(&table, 1);
    uint64_t type = take_number(&types, 2) & 0xff;
    table = bytes_from(table, 8 + 4);
    PUSH(*symbols,
         (Symbol){.name = name,
                  .type = type == TYPE_VARIABLE ? STT_OBJECT : STT_FUNC,
                  .bind = kind == WEAKLY_DEFINED || kind == WEAKLY_UNDEFINED ? STB_WEAK : STB_GLOBAL,
                  .visibility = visibilities[visibility % LENGTH(visibilities)],
                  .defined = kind != UNDEFINED && kind != WEAKLY_UNDEFINED,
                  .common = kind == COMMON});
  }
}

Symbols read_gcc_lto_symbols(const ElfFile *file) {
  Symbols symbols = {0};
  PUSH(symbols, (Symbol){.name = ""});
  EACH_REF(section, file->sections) {
    const char *unit = after(section->name, ".gnu.lto_.symtab");
    if (unit)
      add_gcc_symbols(&symbols, section->bytes, section_bytes(file, format(".gnu.lto_.ext_symtab%s", unit)));
  }
  return symbols;
}

// Returns the blob in the top-level block with the id `wanted`. A block starts with two words: its id, above
// two bits that mark a block, and its length in words. The blocks of symbols and of strings hold just one
// record. After 24 bits that define its form comes the blob's length, in groups of six bits, and at the next
// word the blob.
static Bytes blob_in(Bytes bitcode, uint64_t wanted) {
  enum { ENTER_BLOCK = 1, BITS_BEFORE_LENGTH = 24 };
  for (Bytes rest = bytes_from(bitcode, 4); rest.size >= 8;) {
    uint64_t heading = take_number(&rest, 4);
    uint64_t size = 4 * take_number(&rest, 4);
    if ((heading & 3) != ENTER_BLOCK || size > rest.size) break;
    Bytes block = bytes_slice(rest, 0, size);
    rest = bytes_from(rest, size);
    if ((heading >> 2 & 0xff) != wanted || size < 8) continue;
    uint64_t bits = little_endian(block, 0, 8), at = BITS_BEFORE_LENGTH;
    while (at < 58 && bits >> at & 0x20) at += 6;
    return bytes_from(block, (at + 6 + 31) / 32 * 4);
  }
  return (Bytes){0};
}

Symbols read_bitcode_symbols(Bytes bitcode) {
  enum { STRINGS_BLOCK = 23, SYMBOLS_BLOCK = 25, SYMBOLS_FIELD = 28, ENTRY_SIZE = 24, FLAGS_FIELD = 20 };
  enum {
    UNDEFINED = 1 << 3,
    WEAK = 1 << 4,
    COMMON = 1 << 5,
    THREAD_LOCAL = 1 << 8,
    GLOBAL = 1 << 10,
    LLVMS_OWN = 1 << 11,
    CODE = 1 << 12
  };
  static const uint8_t visibilities[] = {STV_DEFAULT, STV_HIDDEN, STV_PROTECTED, STV_DEFAULT};
  Bytes table = blob_in(bitcode, SYMBOLS_BLOCK);
  Bytes strings = blob_in(bitcode, STRINGS_BLOCK);
  Bytes range = bytes_from(table, SYMBOLS_FIELD); // the offset of the entries, and then their count
  Bytes entries = bytes_from(table, take_number(&range, 4));
  Symbols symbols = {0};
  PUSH(symbols, (Symbol){.name = ""});
  for (uint64_t count = take_number(&range, 4); count-- && entries.size >= ENTRY_SIZE;
       entries = bytes_from(entries, ENTRY_SIZE)) {
    uint64_t name = little_endian(entries, 0, 4), length = little_endian(entries, 4, 4),
             flags = little_endian(entries, FLAGS_FIELD, 4);
    if (!(flags & GLOBAL) || flags & LLVMS_OWN || !bytes_hold(strings, name, length)) continue;
    PUSH(symbols, (Symbol){.name = text_of(bytes_slice(strings, name, length)),
                           .type = flags & CODE           ? STT_FUNC
                                   : flags & THREAD_LOCAL ? STT_TLS
                                                          : STT_OBJECT,
                           .bind = flags & WEAK ? STB_WEAK : STB_GLOBAL,
                           .visibility = visibilities[flags & 3],
                           .defined = !(flags & UNDEFINED),
                           .common = flags & COMMON});
  }
  return symbols;
}
