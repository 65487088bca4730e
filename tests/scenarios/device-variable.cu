#include "library.cuh"

extern __device__ int tally;
__device__ int add_to_tally(int amount);

__global__ void OWN(count)() { add_to_tally(NUMBER * NUMBER); }

int OWN(run)() {
  int value = -1;
  OWN(count)<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, tally, sizeof value);
  return value;
}
