// The checks of `cudasep check`, run inside a link that meets other libraries with device code.
#pragma once
#include "link/link.h"

// Fails, and leaves no output, for a fault that would give wrong results with no error. Warns of the others,
// which make a launch or the loading fail.
void check_link(const Link *link);
