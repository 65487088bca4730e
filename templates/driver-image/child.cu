#include "tree.cuh"

// Not static and in no namespace, so that cuModuleGetGlobal finds it by this name.
__device__ int total;

__global__ void child(int parent) { atomicAdd(&total, 10 * parent + threadIdx.x); }
