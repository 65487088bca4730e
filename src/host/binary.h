// A program or shared library as the loader sees it: its dynamic symbols, their versions, and the relocations
// that the loader applies.
#pragma once
#include "device/names.h"
#include "device/units.h"
#include "format/dynamic.h"
#include "format/instruction.h"

typedef struct {
  const char *path;
  const ElfFile *elf;
  const Processor *processor;
  Dynamic dynamic;
  Symbols symbols;         // .dynsym
  const char **versions;   // of each symbol; NULL for none
  bool *referenced;        // for each symbol: the loader looks it up for this file
  bool *copied;            // for each symbol: it is a program's copy of a library's variable
  Relocations relocations; // by address; left unread in a library with no device code and no dlsym
  DeviceCode code;
} Binary;

bool is_linked(const ElfFile *file);
Binary *read_binary(const ElfFile *file);
bool holds_device_code(const Binary *binary);
bool has_fixed_position(const Binary *binary);

size_t import_named(const Binary *binary, const char *name); // the undefined symbol's index, or 0

// Calls `visit` for each short string constant that contains `start`, with the string from there on. A linker
// may store one string as the tail of another.
void visit_strings(const Binary *binary, const char *start, void (*visit)(const char *text, void *context),
                   void *context);

// A symbol that has no place in the file gets a made-up address, beyond all others and with room for offsets.
#define MADE_UP (UINT64_C(1) << 62)
enum { MADE_UP_SPACING = 24 };
static inline uint64_t made_up_address(size_t symbol) { return MADE_UP + (symbol << MADE_UP_SPACING); }

// What the file means by a symbol: its own definition, or else a made-up address.
uint64_t address_of_symbol(const Binary *binary, size_t symbol);

uint64_t relocation_target(const Binary *binary, const Relocation *relocation);
uint64_t pointer_at(const Binary *binary, uint64_t address); // 0 if there is none
