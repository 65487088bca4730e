#include "library.cuh"

__device__ int add_offset(int value);

__global__ void OWN(early)(int *result) { *result = add_offset(NUMBER); }

static const int computed_at_load = result_of([](int *result) { OWN(early)<<<1, 1>>>(result); });

int OWN(run)() { return computed_at_load; }
