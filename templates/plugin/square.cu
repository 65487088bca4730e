#include "common.cuh"
#include "plugin.h"

__global__ void square(int *numbers) {
  int &number = numbers[threadIdx.x];
  number = multiply(number, number);
}

static cudaError_t launch(int *numbers, int count) {
  square<<<1, count>>>(numbers);
  return cudaPeekAtLastError();
}

static int expected(int number) { return number * number; }

const Plugin plugin = {launch, expected};
