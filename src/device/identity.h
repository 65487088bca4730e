// The identity of device code: a digest of its instructions, data, symbols and relocations. Two compiles of
// the same code have one identity, although their fat binaries hold other file names and module ids.
#pragma once
#include "format/cubin.h"

// `id` is the module's, which is part of the names of its static symbols; "" for none.
Digest code_identity(const char *file, const char *id, Codes codes);

// One digest for each section of a cubin, over its contents and the names that its relocations refer to.
Digest *section_identities(Cubin cubin, const char *id);

const char *without_module_id(const char *text, const char *id);
