// What the libraries offer to the host and, under nvcc, to each other's device code.
#pragma once
#include <cuda_runtime_api.h>

cudaError_t set_strength(int value); // libfield.so
cudaError_t count_lookups(int *count);
cudaError_t push(int *positions, int count); // libparticles.so; the positions are in device memory

#ifdef __CUDACC__
__device__ int force_at(int position); // libfield.so
#endif
