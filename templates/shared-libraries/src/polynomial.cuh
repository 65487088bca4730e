// Common code. Each library that uses it has its own copy, and so its own current polynomial.
#pragma once
#include "curves.h"

cudaError_t upload(const Polynomial &polynomial);
__device__ int evaluate(int x);

// Runs a one-thread kernel, and fetches its answer.
cudaError_t ask(void (*kernel)(int, int *), int x, int *answer);
