// A link that imports device code from a shared library takes a copy of some of its modules. This record
// lists them, so that check can tell when the library has changed since. docs/formats.md gives the format.
#pragma once
#include "device/object.h"
#include "format/elf_draft.h"

typedef struct {
  const char *library, *id;
  const char *identity; // of the module; use is_import_of()
} Import;

typedef VECTOR(Import) Imports;

void record_imports(ElfDraft *link, Modules copies);
Imports read_imports(const ElfFile *file);
bool is_import_of(const Import *import, const char *file, const char *id, Codes codes);
