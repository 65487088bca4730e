// The pass that adds the CUDA and C++ runtimes to a line that needs them and names neither.
#pragma once
#include "link/link.h"

bool lacks_cuda_runtime(const Link *link);
void add_missing_runtimes(Link *link);
