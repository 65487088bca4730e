// The names of the CUDA runtime's functions. They are listed, since a prefix would also take a user's
// cudaFetchValue(). tests/toolkits.bats compares the lists with each toolkit.
#pragma once
#include <stdbool.h>

// For host or device code. A suffix such as _v2 or _ptsz makes no difference.
bool is_runtime_call(const char *name);

bool is_variant_of(const char *name, const char *call); // the same name, or with such a suffix
