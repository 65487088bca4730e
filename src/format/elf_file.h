// Reads 64-bit little-endian ELF files. Every offset and size is checked; a bad one fails with the file's
// name.
#pragma once
#include "base/base.h"
#include <gelf.h>

typedef struct {
  const char *name;
  GElf_Shdr header;
  Bytes bytes; // empty for SHT_NOBITS
} Section;

typedef struct {
  const char *name;
  uint64_t value, size;
  uint32_t section;                      // a valid index; 0 when undefined, absolute or common
  uint8_t type, bind, visibility, other; // `other` is st_other whole
  bool defined, common;
  bool versioned;     // in .dynsym: carries a version
  bool other_version; // in .dynsym: a version other than the default, which plain references do not see
} Symbol;

typedef struct {
  uint64_t offset;
  int64_t addend;
  uint32_t symbol; // a valid index in the linked symbol table
  uint32_t type;
} Relocation;

typedef VECTOR(Symbol) Symbols;
typedef VECTOR(Relocation) Relocations;

typedef struct {
  const char *name; // for messages
  Bytes bytes;
  GElf_Ehdr header;
  size_t names_section;     // index of the section that holds section names
  VECTOR(Section) sections; // by index
} ElfFile;

ElfFile *read_elf(const char *name, Bytes bytes);

enum { OTHER_MACHINE = 0xffff };
uint16_t
elf_machine(Bytes bytes); // EM_NONE for no ELF file, and OTHER_MACHINE for another class or byte order

bool is_relocatable(Bytes bytes); // an object, of the kind that read_elf() takes
Bytes section_names(Bytes bytes); // of such an object, without reading the rest; all of `bytes` if in doubt

const Section *section_named(const ElfFile *file, const char *name); // the first, or NULL
const Section *section_of_type(const ElfFile *file, uint32_t type);  // the first, or NULL
size_t section_index(const ElfFile *file, const Section *section);

// A string in the section with index `table`. Fails with `what` if it lies outside.
const char *string_at(const ElfFile *file, size_t table, size_t offset, const char *what);

// All of SHT_SYMTAB or SHT_DYNSYM by index, or none if the file has no such table.
Symbols read_symbols(const ElfFile *file, uint32_t table_type);
Relocations read_relocations(const ElfFile *file, const Section *section); // of a SHT_RELA section

// For host code, which would otherwise seem to refer to nothing.
void refuse_unread_relocations(const ElfFile *file);

// In a linked file: the bytes from `address` to the end of its section, or none.
Bytes bytes_at_address(const ElfFile *file, uint64_t address);

_Noreturn void fail_as_damaged(const char *name, const char *what);
