// The edit that adds the CUDA and C++ runtimes to a line that needs them and names neither. Such lines come
// from builds that know nothing of CUDA, as cargo's and a Fortran program's do.
#pragma once
#include "link/device_stage.h"

bool lacks_cuda_runtime(const LinkInputs *in, const Plan *plan);
Strings missing_runtimes(const LinkInputs *in, const LinkedCode *code); // as arguments for the linker
