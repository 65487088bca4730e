// The pointer list and the optimized kernels are modules of their own, and name static symbols of the others.
// So an image takes, in place of such a module, a copy that exports those.
#pragma once
#include "device/object.h"

// The same modules, or their copies. A module with code for -dlto exports its static variables. Each also
// exports those of its functions that are in `functions`.
Modules exporting_modules(Modules modules, const Table *functions);
