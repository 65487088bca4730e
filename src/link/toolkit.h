// Finds the real nvcc.
#pragma once
#include "base/vector.h"
#include <stdbool.h>

// A command's first word. Fails when there is no nvcc, or when it is cudasep-cc under another name.
Strings nvcc_command(void);

// Whether the program is cudasep-cc under another name, or has been seen to call it.
bool leads_back_here(const char *candidate);

// nvcc behind CUDASEP_LAUNCHER, for a compile.
Strings nvcc_compile_command(void);

// The toolkit's release as 1209 for 12.9; 0 when nvcc does not say.
unsigned toolkit_release(void);
