// Host code that names another member's kernel and variable.
#include "entry.cuh"

void upload_once();
extern __device__ int counter;
__global__ void count_hundred();

EXPORT int peek() {
  int value = -1;
  upload_once();
  count_hundred<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  return value;
}
