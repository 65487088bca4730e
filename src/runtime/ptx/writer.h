// Writes the needed items of a program (runtime/ptx/program.h) as PTX that shares state with other images.
//
// The code finds each foreign variable through a *slot* in a table of addresses. So it is the same in every
// context and in every run, and the host fills the table once for each context. Until then the slots hold an
// address that faults.
//
// A pointer from another image leads to code that expects that image's constant bank. So each indirect call
// first looks its pointer up in a *translation* table, and calls this image's version of the function.
#pragma once
#include "runtime/ptx/program.h"

#define ADDRESSES_NAME "cudasep_addresses"
#define BANK_ADDRESSES_NAME "cudasep_bank_addresses" // the first slots again, in the constant bank
#define TRANSLATIONS_NAME "cudasep_translations"
#define REFUSAL_NAME "cudasep_refuse" // runs in place of a function that cannot be portable
#define UNFILLED_SLOT UINT64_C(0xdead000000000000)

// The translation table has a half for each version, of 1 << bits entries. A pointer is at one of two places,
// which depend on a factor in slot 0.
typedef struct {
  uint64_t from, to;
} Translation;

static inline size_t place_of_pointer(uint64_t pointer, uint64_t factor, unsigned bits, unsigned choice) {
  return (size_t)(pointer * factor >> (64 - (choice + 1) * bits)) & (((size_t)1 << bits) - 1);
}

// A place in a variable's first value where the host must store the address of an addressed variable.
typedef struct {
  const PtxItem *variable;
  PtxVersion version;
  size_t offset, slot;
  int64_t addend;
} PtxPatch;

typedef struct {
  size_t bank_slot_count;
  unsigned translation_bits;  // 0 if indirect calls stay as they are
  uint64_t factor;            // of the translation table, in a merged program
  bool has_portable_versions; // and so the address of a function is that of its portable version

  // These grow as modules are written.
  PointerList slots; // the variables of slot 1 and up
  PointerList patches;
  bool has_refusal;
} PtxWriter;

// Whether the module's needed code would differ from its machine code.
CARRIED bool must_be_rewritten(const PtxWriter *writer, const PtxModule *module);
CARRIED void write_ptx_module(PtxWriter *writer, const PtxModule *module, PtxVersion version,
                              GrowingText *out);

// For a merged program, whose items go into one text. It has addresses as numbers, and needs no slots.
CARRIED void write_merged_item(PtxWriter *writer, const PtxItem *item, bool only_declares, GrowingText *out);

CARRIED void write_ptx_header(const PtxModule *module, GrowingText *out); // without "debug"
CARRIED void write_ptx_name(const PtxItem *meaning, PtxVersion version, GrowingText *out);
CARRIED void write_ptx_declaration(const PtxItem *function, PtxVersion version,
                                   GrowingText *out); // an extern one
