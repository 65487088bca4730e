// Has the GPU's driver link modules. It compiles their PTX where they have no machine code for the GPU.
#pragma once
#include "runtime/growing.h"

typedef struct {
  GrowingText fatbin; // with one cubin; empty after a failure
  char *log;          // the linker's, after a failure
} DriverLink;

// The caller is between loads (runtime/joined/between_loads.h), and has a context.
CARRIED DriverLink link_by_driver(const PointerList *fatbins, unsigned architecture);
