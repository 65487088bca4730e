#include "library.cuh"

extern __managed__ int visits;

__global__ void OWN(visit)() { visits += 10; }

int OWN(run)() {
  OWN(visit)<<<1, 1>>>();
  cudaDeviceSynchronize();
  return ++visits;
}
