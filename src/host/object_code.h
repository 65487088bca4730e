// Reads the host code of objects as if they had been linked: gives each section an address, resolves the
// symbols and applies the relocations. Of the sections that several objects repeat (inline functions and
// templates), only the first copy is kept, as in a real link.
#pragma once
#include "host/host_code.h"

// An object that cannot be read is passed over, and so is the static CUDA runtime, whose functions then count
// as imports. NULL if no object is left.
HostCode *read_object_code(Objects objects);
