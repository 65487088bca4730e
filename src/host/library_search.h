// Where glibc's loader looks for a library that a file needs. The link and the audit both search by this.
#pragma once
#include "format/dynamic.h"

// A loaded file, and the chain of files that led to it.
typedef struct Needer {
  const ElfFile *file;
  const Dynamic *dynamic;
  const struct Needer *loader; // or NULL
} Needer;

// The paths to try, in order. `more` are folders to search ahead of LD_LIBRARY_PATH.
Strings library_candidates(const Needer *needer, const char *name, Strings more);
