// A file that is not joined calls the CUDA runtime directly, and may have been handed the address of any
// kernel or variable.
#pragma once
#include "runtime/carried.h"

// Whether a loaded file imports a function of the runtime that takes such an address. Joined files import
// none.
CARRIED bool has_outside_caller(void);
