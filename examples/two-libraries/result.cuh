#pragma once
#include <cstdio>

#define EXPORT extern "C" __attribute__((visibility("default")))

// Gives `launch` one int on the device and returns what it leaves there. Prints any error and returns -1.
template <class Launch> static int result_of(Launch launch) {
  int *slot = nullptr, result = 0;
  cudaMalloc(&slot, sizeof result);
  cudaMemset(slot, 0, sizeof result);
  launch(slot);
  cudaMemcpy(&result, slot, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(slot);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) return result;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  return -1;
}
