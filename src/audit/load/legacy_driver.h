// The driver still exports its entry points from before CUDA 3.2 and 4.0, and cuda.h maps each name to
// NAME_v2. A file that imports a plain name, or gives it to dlsym, gets the old behaviour. This finds such
// names.
#pragma once
#include "audit/load/process.h"

// Those that the file imports, or names for dlsym.
Strings legacy_driver_calls(Loaded *file);
