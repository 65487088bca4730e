#include "core.cuh"

static __device__ int tally;
static __constant__ int weight = 1;

__device__ int add_to_tally(int step) { return atomicAdd(&tally, step * weight) + step * weight; }

extern "C" int set_weight(int value) { return cudaMemcpyToSymbol(weight, &value, sizeof value); }
