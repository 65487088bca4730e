// The pass that adds the CUDA and C++ runtimes to a line that needs them and names neither. Such lines come
// from builds that know nothing of CUDA, as cargo's and a Fortran program's do.
#pragma once
#include "link/link.h"

bool lacks_cuda_runtime(const Link *link);
void add_missing_runtimes(Link *link);
