#include "core.cuh"

__device__ Shape *shape;
__constant__ int scale = 2;
__managed__ int level = 5;
static __device__ int counter = 100;

__device__ int next_count() {
  static int calls;
  return 1000 * atomicAdd(&calls, 1) + atomicAdd(&counter, 1);
}
