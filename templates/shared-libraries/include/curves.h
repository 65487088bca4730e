// The public functions of libvalues.so and libslopes.so.
#pragma once
#include <cuda_runtime_api.h>

// c[0] + c[1] x + c[2] x^2
struct Polynomial {
  int c[3];
};

// libvalues.so: keeps a polynomial on the device, and evaluates it.
cudaError_t values_set(const Polynomial &polynomial);
cudaError_t values_at(int x, int *value);

// libslopes.so: keeps another polynomial, and evaluates its derivative.
cudaError_t slopes_set(const Polynomial &polynomial);
cudaError_t slopes_at(int x, int *slope);
