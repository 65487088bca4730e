// Edits a cubin that the driver has linked.
#pragma once
#include "runtime/map.h"

// Makes the variables with these hashed names undefined, so that they can be given addresses when it is
// loaded.
CARRIED void undefine_variables(unsigned char *cubin, const Map *names);
