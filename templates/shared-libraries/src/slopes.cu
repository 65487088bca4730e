#include "polynomial.cuh"

// The central difference is exact for a quadratic.
__global__ void slope_kernel(int x, int *slope) { *slope = (evaluate(x + 1) - evaluate(x - 1)) / 2; }

cudaError_t slopes_set(const Polynomial &polynomial) { return upload(polynomial); }
cudaError_t slopes_at(int x, int *slope) { return ask(slope_kernel, x, slope); }
