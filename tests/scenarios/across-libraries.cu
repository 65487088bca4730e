#include "library.cuh"

__device__ int add_to_tally(int amount);

__global__ void OWN(count)(int *result) { *result = add_to_tally(NUMBER); }

int OWN(run)() {
  return result_of([](int *result) { OWN(count)<<<1, 1>>>(result); });
}
