#include "physics.h"

__global__ void move(int *positions) { positions[threadIdx.x] += force_at(threadIdx.x); }

cudaError_t push(int *positions, int count) {
  move<<<1, count>>>(positions);
  return cudaGetLastError();
}
