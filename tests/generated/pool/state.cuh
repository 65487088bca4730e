// What the modules of the pool have in common. The recorder imitates kernels with these names.
#pragma once
#include "pool.h"

template <class Launch> static int result_of(Launch launch) {
  int *out = nullptr, value = 0;
  cudaError_t error = cudaMalloc(&out, sizeof value);
  if (error) return -error;
  launch(out);
  error = cudaGetLastError();
  if (!error) error = cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return error ? -error : value;
}
