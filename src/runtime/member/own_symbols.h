// A joined library stays loaded after dlclose, and exports its kernels. If it was opened with RTLD_GLOBAL,
// the loader resolves a later file's own symbols into it. With nvcc it would be gone, or its kernels hidden.
// So the later file's references are pointed back to its own definitions:
// - all of its functions, and its data but for inline variables, if it is a new build of the earlier library;
// - otherwise those kernels and device variables whose code differs.
#pragma once
#include "runtime/joined/loader.h"

// For a file that has just been added to the set, before its modules register.
CARRIED void restore_own_symbols(KnownFile *known);
