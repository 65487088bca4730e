// A kernel for each of the core's functions.
#include "functions.cuh"
#include <cstdio>

enum { THREADS = 256, BLOCKS = 1 << 14, BLOCKS_FOR_ONE_CALL = 1 << 18 };

template <float function(float), bool repeats> __global__ void iterate(float *results, int calls) {
  float x = threadIdx.x;
  if (!repeats) x = function(x);
  while (repeats && calls--) x = function(x);
  results[blockIdx.x * THREADS + threadIdx.x] = x;
}

// Prints the name, the best of nine times in milliseconds, and one thread's result.
static void report(const char *name, void (*kernel)(float *, int), int calls, float *results) {
  float best = INFINITY, time, result = 0;
  int blocks = calls > 1 ? BLOCKS : BLOCKS_FOR_ONE_CALL;
  cudaEvent_t begun, ended;
  cudaEventCreate(&begun);
  cudaEventCreate(&ended);
  for (int round = 0; round < 9; round++) {
    cudaEventRecord(begun);
    kernel<<<blocks, THREADS>>>(results, calls);
    cudaEventRecord(ended);
    cudaEventSynchronize(ended);
    cudaEventElapsedTime(&time, begun, ended);
    best = fminf(best, time);
  }
  cudaMemcpy(&result, results + 3, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%s %.4f %.5g\n", name, best, result);
}

extern "C" int measure() {
  float *results;
  cudaMalloc(&results, sizeof(float) * BLOCKS_FOR_ONE_CALL * THREADS);
#define REPORT(name, calls) report(#name, iterate<name, (calls > 1)>, calls, results);
  EACH_FUNCTION(REPORT)
  return cudaGetLastError();
}
