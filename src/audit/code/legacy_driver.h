// Driver entry points from before CUDA 3.2 and 4.0, which cuda.h maps to NAME_v2.
#pragma once
#include "host/binary.h"

// Those that the file imports, or names for dlsym.
Strings legacy_driver_calls(const Binary *binary);
