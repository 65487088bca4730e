#include "polynomial.cuh"

__global__ void value_kernel(int x, int *value) { *value = evaluate(x); }

cudaError_t values_set(const Polynomial &polynomial) { return upload(polynomial); }
cudaError_t values_at(int x, int *value) { return ask(value_kernel, x, value); }
