#include "library.cuh"

__device__ void double_later(int *result);

__global__ void OWN(parent)(int *result) {
  *result = NUMBER;
  double_later(result);
}

int OWN(run)() {
  return result_of([](int *result) { OWN(parent)<<<1, 1>>>(result); });
}
