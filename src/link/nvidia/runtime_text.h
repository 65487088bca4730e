// The files of src/runtime are compiled when a user links, by the user's compiler and for the user's
// processor. The programs carry their text.
#pragma once
#include "base/digest.h"

// Writes `source` to a temporary file with this base name, with the text of those that it includes.
const char *write_runtime_source(const char *name, const char *source);

// C that includes the sources with these names, which are separated by spaces.
const char *runtime_includes(const char *names);

Digest digest_of_carried_code(void); // so that no release takes the work of another from the cache
