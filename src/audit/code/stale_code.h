// Compares a module's machine code with the image that was linked from it.
#pragma once
#include "base/table.h"
#include "device/units.h"

typedef struct {
  const ElfFile *elf;
  Table symbols; // name -> Symbol, for functions and initialized variables that other modules can name
} Cubin;

Cubin *read_cubin(const char *file, const Code *code);

// Whether the symbol has the same bytes in both, but for those that the device link fills in.
bool was_linked_from(const Cubin *image, const Cubin *module, const char *symbol);
