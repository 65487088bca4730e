// From CUDA 13 on, nvcc gives kernels and device variables hidden visibility, and without -rdc it makes a
// template kernel local to its source. Code that linked before then fails with an undefined symbol. This
// finds such symbols among a failed link's inputs, and names the flag that brings the old behaviour back.
#pragma once
#include "link/resolve/inputs.h"

// `unresolved` is from unresolved_in_messages(). `libraries` includes those that the line's libraries need.
Strings hidden_kernel_causes(const Table *unresolved, const Inputs *inputs, InputObjects libraries,
                             bool has_cuda_sources);
