#include "geometry.h"

__device__ const Shape *current_shape;
__device__ int total;

__device__ void add_to_total(int amount) { atomicAdd(&total, amount); }

cudaError_t read_total(int *value) { return cudaMemcpyFromSymbol(value, total, sizeof *value); }
