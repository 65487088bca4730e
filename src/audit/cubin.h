// Compares device code, between a module and the image linked from it, or between two files.
#pragma once
#include "audit/units.h"
#include "base/table.h"

typedef struct {
  const ElfFile *elf;
  Table symbols; // name -> Symbol, for functions and initialized variables that other modules can name
} Cubin;

Cubin *read_cubin(const char *file, const Code *code);

// Whether the symbol has the same bytes in both, but for those that the device link fills in.
bool was_linked_from(const Cubin *image, const Cubin *module, const char *symbol);

// The names of the first file's kernels whose machine code the second has too, for every architecture.
// None if either has relocatable code, or more than 64 MiB of code.
Table identical_kernels(Units first, Units second);
