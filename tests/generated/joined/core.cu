#include "core.cuh"

__device__ Shape *shape;
__constant__ int scale = 2;
__managed__ int level = 5;
static __device__ int counter = 100;

__device__ int next_count() {
  static int calls;
  return 1000 * atomicAdd(&calls, 1) + atomicAdd(&counter, 1);
}

__constant__ int steps[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ int (*hook)(int);

// An optimizer that sees only calls which read would take `last` for a constant.
__device__ int remembered(bool stores, int value) {
  static int last = 3;
  return stores ? last = value : last;
}

__device__ __noinline__ int sum_of(const int *values, int count) {
  int sum = 0;
  while (count--) sum += *values++;
  return sum;
}
