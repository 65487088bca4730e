// A device variable's shadow is the host variable that stands for it. An inline variable in a header has one
// shadow in the process, and each library registers that for its own image. The runtime keeps the first
// registration of each shadow and of each kernel stub, so the later images' copies may go unused.
#pragma once
#include "audit/load/usage.h"

// Whether the host's accesses to the variable, and all launches of kernels that use it, reach one image. The
// variable is then one for the process. `shadow` is the loader's choice for `name`.
bool has_one_copy_in_use(Usages *usages, const char *name, Definition shadow);
