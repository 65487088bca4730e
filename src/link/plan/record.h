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

// It also keeps nvcc's flags, for a host link that has to make the image, or make it again.
void write_flags(ElfDraft *link, Strings flags);
Strings read_flags(const Object *link);
