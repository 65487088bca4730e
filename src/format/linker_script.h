// A file on a link line may be a linker script that names further inputs, as libc.so is. This reads those
// names, and passes over everything else in the script.
#pragma once
#include "base/base.h"

typedef struct {
  const char *name; // a path, or -lNAME
  unsigned group;   // which GROUP holds it, from 1; 0 for none
  bool as_needed;
} ScriptInput;

typedef struct {
  VECTOR(ScriptInput) inputs; // INPUT, GROUP and INCLUDE
  Strings folders;            // SEARCH_DIR
  Strings undefined;          // EXTERN
} LinkerScript;

LinkerScript read_linker_script(const char *text);

// A version script with `names` added to the globals of its first node.
const char *with_global_symbols(const char *version_script, Strings names);
// The names and patterns in a --dynamic-list file.
Strings listed_symbols(const char *dynamic_list);
