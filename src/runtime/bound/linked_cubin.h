// Edits a cubin that the driver has linked.
#pragma once
#include "runtime/map.h"
#include <elf.h>

// From sm_100 on, a second form of the code has a symbol table of its own.
static inline bool is_cubin_symbol_table(const Elf64_Shdr *section) {
  enum { SHT_SECOND_SYMTAB = 0x70000085 };
  return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_SECOND_SYMTAB;
}

// Makes the variables with these hashed names undefined, so that they can be given addresses when it is
// loaded.
CARRIED void undefine_variables(unsigned char *cubin, const Map *names);
