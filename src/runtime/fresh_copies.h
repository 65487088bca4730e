// Code that was compiled with -dlto is inlined into the kernels of a library that imports it. That library
// must not run the old code once the other has been built again, so its stub asks this before it registers.
#pragma once
#include "runtime/carried.h"

typedef struct {
  const char *library, *source; // the soname, and the module's source
  const unsigned char *fatbin, *fatbin_end;
} ImportedCopy;

// False, with a message, if a loaded library of that name no longer has a module. It looks only once.
CARRIED bool are_copies_fresh(const ImportedCopy *copies, size_t count);
