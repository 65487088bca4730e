// Kernels that may as well run from another file's image as from their own.
#pragma once
#include "audit/code/entities.h"

// For each of `entities`: whether it is a kernel compiled without -dc, beside no device variable, that
// `other` holds with the same machine code for every architecture.
bool *find_twin_kernels(const Binary *binary, Entities entities, const Binary *other);
