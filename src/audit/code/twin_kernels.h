// Compares the machine code of two files' kernels and device functions, name by name. Where it is the same, a
// launch may as well use the other file's image.
#pragma once
#include "device/graph.h"
#include "device/units.h"

typedef enum {
  CODE_NOT_COMPARED, // the other file lacks it, or has it for no architecture in common, or there is too much
  CODE_SAME,
  CODE_DIFFERS,
} Likeness;

// For each node of `graph`, which holds the code of `units`.
Likeness *compare_code(const DeviceGraph *graph, Units units, Units others);
