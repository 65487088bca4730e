// A device-link object that cudasep made lists its modules, each with a hash and the path of its object. A
// host link reads this record to tell whether the device link still fits. docs/formats.md gives the format.
#pragma once
#include "link/resolve/inputs.h"

typedef struct {
  const char *hash; // of the module's device code
  const char *path; // of its object or archive, as the device link's command line gave it
} Recorded;

void write_record(ElfDraft *link, InputObjects objects);
Table read_record(const Object *link); // id -> Recorded; empty for an object that nvcc made
