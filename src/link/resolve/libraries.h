// Finds shared libraries that matter to a link although the line does not name them: those that the named
// ones need in their turn. Device code may be imported from them, or joined with them.
#pragma once
#include "link/resolve/inputs.h"

// The libraries on the line, and then all that they need, breadth first. They are looked for roughly as ld
// and the loader would. The system's and NVIDIA's own, and those that cannot be found, are left out.
InputObjects libraries_with_dependencies(Inputs *inputs, const HostLine *line, const char *own_name);
