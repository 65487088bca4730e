// inspect --kernels, graph --kernels and diff: what a file's kernels need of the GPU.
#pragma once
#include "cmd/options.h"

bool run_kernels(const Options *options);
bool run_diff(const Options *options);
