// What a device-link object remembers of its inputs, so that a host link can tell whether it still fits.
#pragma once
#include "format/elf_draft.h"
#include "link/inputs.h"

typedef struct {
  const char *hash; // of the module's device code
  const char *path; // of its object or archive, as the device link's command line gave it
} Recorded;

const char *module_hash(const Module *module);

void write_record(ElfDraft *link, Parts parts);
Table read_record(const Object *link); // id -> Recorded; empty for an object that nvcc made
