#include "polynomial.cuh"

__constant__ Polynomial current;

cudaError_t upload(const Polynomial &polynomial) {
  return cudaMemcpyToSymbol(current, &polynomial, sizeof polynomial);
}

__device__ int evaluate(int x) { return current.c[0] + x * (current.c[1] + x * current.c[2]); }

cudaError_t ask(void (*kernel)(int, int *), int x, int *answer) {
  int *on_device;
  cudaError_t error = cudaMalloc(&on_device, sizeof *on_device);
  if (error) return error;
  kernel<<<1, 1>>>(x, on_device);
  error = cudaGetLastError();
  if (!error) error = cudaMemcpy(answer, on_device, sizeof *answer, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  return error;
}
