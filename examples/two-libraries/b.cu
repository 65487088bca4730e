#include "result.cuh"

__device__ int add_offset(int value);

__global__ void compute_b(int *result) { *result = add_offset(321); }

EXPORT int run_b() {
  return result_of([](int *result) { compute_b<<<1, 1>>>(result); });
}
