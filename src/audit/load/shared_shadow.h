// Several images may register one host shadow, as those of a header-only variable do. The runtime keeps the
// first registration of each shadow and of each kernel stub.
#pragma once
#include "audit/load/usage.h"

// Whether the host's accesses to the variable, and all launches of kernels that use it, reach one image. The
// variable is then one for the process. `shadow` is the loader's choice for `name`.
bool has_one_copy_in_use(Usages *usages, const char *name, Definition shadow);
