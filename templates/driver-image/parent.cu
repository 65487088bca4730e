#include "tree.cuh"
#include <cstdio>

// extern "C", so that cuModuleGetFunction finds it by this name.
extern "C" __global__ void parent(int children) {
  printf("parent %u launches %d children\n", threadIdx.x, children);
  child<<<1, children>>>(threadIdx.x);
}
