#include "library.cuh"

extern __constant__ int factor;

// The guard belongs to the library's device state, although C++ makes it one object in the process.
inline void upload_factor_once(int value) {
  static bool uploaded;
  if (!uploaded) uploaded = cudaMemcpyToSymbol(factor, &value, sizeof value) == cudaSuccess;
}

__global__ void OWN(multiply)(int *result) { *result = NUMBER * factor; }

int OWN(run)() {
  upload_factor_once(7);
  return result_of([](int *result) { OWN(multiply)<<<1, 1>>>(result); });
}
