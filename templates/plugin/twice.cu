#include "common.cuh"
#include "plugin.h"

__global__ void twice(int *numbers) {
  int &number = numbers[threadIdx.x];
  number = multiply(2, number);
}

static cudaError_t launch(int *numbers, int count) {
  twice<<<1, count>>>(numbers);
  return cudaPeekAtLastError();
}

static int expected(int number) { return 2 * number; }

const Plugin plugin = {launch, expected};
