// Reads and changes a cubin that the driver has just linked, so it is taken to be well formed.
#pragma once
#include "runtime/joined/map.h"

// Makes the variables that `names` has undefined, so that they are bound by address when the cubin is loaded.
// The map's keys are joined_hash()es.
CARRIED void undefine_variables(unsigned char *cubin, const Map *names);

// The name of a function that a pointer can lead to in `base`, and whose code is not the same in `cubin`; or
// NULL.
CARRIED const char *changed_function(unsigned char *base, unsigned char *cubin);
