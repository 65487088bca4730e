// Writes the PTX of the module of optimized kernels.
#pragma once
#include "runtime/ptx/program.h"

// `self_contained` has the addresses of the kernels that declare all the __shared__ memory that they use.
const char *text_of_needed_items(const PtxModule *module, const Map *self_contained);
