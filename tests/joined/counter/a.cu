#include "../../../examples/two-libraries/result.cuh"

__device__ int bump(int by);

__global__ void bump_a(int *result) { *result = bump(1); }

EXPORT int run_a() {
  return result_of([](int *result) { bump_a<<<1, 1>>>(result); });
}
