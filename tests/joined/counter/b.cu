#include "../../../examples/two-libraries/result.cuh"

__device__ int bump(int by);

__global__ void bump_b(int *result) { *result = bump(10); }

EXPORT int run_b() {
  return result_of([](int *result) { bump_b<<<1, 1>>>(result); });
}
