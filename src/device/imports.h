// A link that imports device code from a shared library takes a copy of some of its modules. This record
// lists them, so that check can tell when the library has changed since. docs/formats.md gives the format.
#pragma once
#include "device/object.h"

#define IMPORTS_SECTION ".cudasep.imports"

typedef struct {
  const char *library, *id;
  uint64_t hash; // code_hash() of the module
} Import;

typedef VECTOR(Import) Imports;

Bytes imports_record(Modules copies);
Imports read_imports(const ElfFile *file);
