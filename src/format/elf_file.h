// Reads 64-bit little-endian ELF files. Every offset and size is checked; a bad one fails with the file's
// name.
#pragma once
#include "base/base.h"
#include <elf.h>

typedef struct {
  const char *name;
  Elf64_Shdr header;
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

typedef VECTOR(const Symbol) Symbols;
typedef VECTOR(Relocation) Relocations;

typedef struct {
  const char *name; // for messages
  Bytes bytes;
  Elf64_Ehdr header;
  size_t names_section;           // index of the section that holds section names
  VECTOR(const Section) sections; // by index
} ElfFile;

ElfFile *read_elf(const char *name, Bytes bytes);

enum { OTHER_MACHINE = 0xffff };
// EM_NONE for no ELF file, and OTHER_MACHINE for another class or byte order.
uint16_t elf_machine(Bytes bytes);

bool is_relocatable(Bytes bytes); // an object, of the kind that read_elf() takes
Bytes section_names(Bytes bytes); // of such an object, without reading the rest; all of `bytes` if in doubt

const Section *section_named(const ElfFile *file, const char *name); // the first, or NULL
const Section *section_of_type(const ElfFile *file, uint32_t type);  // the first, or NULL
Bytes section_bytes(const ElfFile *file, const char *name);          // of the first, or none
const Section *section_of(const ElfFile *file, const Symbol *symbol);
size_t section_index(const ElfFile *file, const Section *section);

// A string in the section with index `table`. Fails with `what` if it lies outside.
const char *string_at(const ElfFile *file, size_t table, size_t offset, const char *what);

// All of SHT_SYMTAB or SHT_DYNSYM by index, or none if the file has no such table.
Symbols read_symbols(const ElfFile *file, uint32_t table_type);
// Of a SHT_RELA section, which must be sound; none of any other.
Relocations read_relocations(const ElfFile *file, const Section *table);
Relocations relocations_of(const ElfFile *file, size_t section); // all that change it
// These check nothing and allocate nothing, and also read SHT_REL, which cubins have.
size_t relocation_count(const Section *table); // 0 for any other kind of section
Relocation relocation_at(const Section *table, size_t index);
typedef VECTOR(uint32_t) Indices;
bool is_comdat_group(const Section *section);    // of several with one name, the linker keeps the first
bool has_branch_protection(const ElfFile *file); // it is marked for IBT or SHSTK, or for BTI or PAC
Indices group_members(const ElfFile *file, const Section *group); // none unless it is a SHT_GROUP

// Fails for an object whose relocations have a form that this reader does not know. Its host code would seem
// to refer to nothing, and so would not be bound.
void refuse_unread_relocations(const ElfFile *file);

// In a linked file: the bytes from `address` to the end of its section, or none.
Bytes bytes_at_address(const ElfFile *file, uint64_t address);

Bytes segment_at(const ElfFile *file, uint64_t address); // all of the loaded segment that has it, or none

_Noreturn void fail_as_damaged(const char *name, const char *what);
