#include "result.cuh"

__device__ int add_offset(int value);

__global__ void compute_a(int *result) { *result = add_offset(456); }

EXPORT int run_a() {
  return result_of([](int *result) { compute_a<<<1, 1>>>(result); });
}
