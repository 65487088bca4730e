// What the joined libraries of joined.py share. The recorder imitates the kernels whose names start with
// read_ or bump_.
#pragma once
#include <cuda_runtime.h>

#define EXPORTED __attribute__((visibility("default")))

struct Shape {
  __device__ virtual int sides() const = 0;
};

extern EXPORTED __device__ Shape *shape;
extern EXPORTED __constant__ int scale;
extern EXPORTED __managed__ int level;
__device__ int next_count();
__device__ int next_tally();

inline __device__ int next_ticket() {
  static int ticket;
  return ++ticket;
}

// A negative result is a CUDA error.
static int result_of(void (*kernel)(int *)) {
  int *result, value = 0;
  cudaMalloc(&result, sizeof value);
  cudaMemset(result, 0, sizeof value);
  kernel<<<1, 1>>>(result);
  int error = cudaGetLastError();
  if (!error) error = cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(result);
  return error ? -error : value;
}

#define PASTE(a, b) a##_##b
#define ENTRY_OF(library, name) PASTE(library, name)
#define ENTRY(name) extern "C" EXPORTED int ENTRY_OF(LIBRARY, name)(int value)
