// The dynamic relocations of a loaded file, on x86-64 and AArch64.
#pragma once
#include "runtime/loaded_files.h"

#ifdef __x86_64__
enum {
  RELOCATION_POINTER = R_X86_64_64,
  RELOCATION_GOT = R_X86_64_GLOB_DAT,
  RELOCATION_CALL = R_X86_64_JUMP_SLOT,
  RELOCATION_COPY = R_X86_64_COPY,
  RELOCATION_TLS_MODULE = R_X86_64_DTPMOD64,
  RELOCATION_TLS_IN_MODULE = R_X86_64_DTPOFF64,
  RELOCATION_TLS_IN_THREAD = R_X86_64_TPOFF64,
  RELOCATION_TLS_DESCRIPTOR = R_X86_64_TLSDESC,
};
#else
// Older headers lack these names.
enum {
  RELOCATION_POINTER = 257,
  RELOCATION_GOT = 1025,
  RELOCATION_CALL = 1026,
  RELOCATION_COPY = 1024,
  RELOCATION_TLS_MODULE = 1028,
  RELOCATION_TLS_IN_MODULE = 1029,
  RELOCATION_TLS_IN_THREAD = 1030,
  RELOCATION_TLS_DESCRIPTOR = 1031,
};
#endif

typedef struct {
  const Elf64_Rela *first, *end;
} RelocationTable;

static inline RelocationTable relocation_table(const LoadedFile *file, int64_t tag, int64_t size_tag) {
  const Elf64_Rela *first = dynamic_table(file, tag);
  return (RelocationTable){first, first ? first + dynamic_value(file, size_tag) / sizeof *first : NULL};
}

// Without the relative ones at its head, which name no symbol.
static inline RelocationTable data_relocations(const LoadedFile *file) {
  RelocationTable table = relocation_table(file, DT_RELA, DT_RELASZ);
  if (table.first) table.first += dynamic_value(file, DT_RELACOUNT);
  return table;
}

static inline RelocationTable call_relocations(const LoadedFile *file) {
  return relocation_table(file, DT_JMPREL, DT_PLTRELSZ);
}
