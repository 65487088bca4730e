// Host code that has nothing to do with the device, in a library that also launches a kernel.
#include "library.cuh"

inline int next_ticket() {
  static int tickets;
  return ++tickets;
}

extern "C" __attribute__((weak)) int hook() { return 0; }

__device__ int add_offset(int value);

__global__ void OWN(offset)(int *result) { *result = add_offset(0); }

int OWN(run)() {
  return hook() + 1000 * next_ticket() + result_of([](int *result) { OWN(offset)<<<1, 1>>>(result); });
}
