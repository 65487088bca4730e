// Reads which symbols a host linker could not resolve, from the messages of GNU ld, gold, lld or mold.
#pragma once
#include "base/base.h"

typedef struct {
  const char *name; // demangled, without a version
  bool is_hidden;   // the linker said that the reference or the definition is hidden
} Unresolved;

// spelling_key() -> Unresolved
Table unresolved_in_messages(const char *messages);

// The same for a mangled name and for each linker's way to print it.
const char *spelling_key(const char *name);
