// Cuts the PTX that nvlink's optimizer writes down to a module of optimized kernels
// (runtime/joined/optimized.h).
#pragma once
#include "device/object.h"
#include "runtime/ptx/program.h"

PtxProgram ptx_program_of(Modules modules,
                          unsigned architecture); // a PtxModule's number is its place among them

// The kernels of the first `own_count` modules that reach a function of another module.
Strings kernels_with_outside_calls(const PtxProgram *ordinary, size_t own_count);

// `optimized` is the optimizer's output for modules of `ordinary`. Returns the module's text. A kernel that
// could not share the ordinary modules' state is taken off `kernels`.
const char *ptx_of_optimized_kernels(const PtxProgram *ordinary, const char *optimized, Strings *kernels);
