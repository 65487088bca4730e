#include "shapes.cuh"

static __device__ int tripled(int value) { return 3 * value; }

__global__ void measure() { add_to_tally<<<1, 1>>>(made->area() + call_back(tripled, 100) + from_shapes(1)); }

// 0 if all is right.
extern "C" int run_user() {
  int two = 2;
  cudaMemcpyToSymbol(scale, &two, sizeof two);
  make_shape<<<1, 1>>>(5);
  measure<<<1, 1>>>();
  return cudaDeviceSynchronize() != cudaSuccess ? -1 : tally - (1000 + 50 + 300 - 1);
}
