#include "physics.h"

// There is one of each in the process, whichever library's kernel uses them.
__constant__ int strength;
__device__ int lookups;

__device__ int force_at(int position) {
  atomicAdd(&lookups, 1);
  return strength * position;
}

cudaError_t set_strength(int value) { return cudaMemcpyToSymbol(strength, &value, sizeof value); }

cudaError_t count_lookups(int *count) { return cudaMemcpyFromSymbol(count, lookups, sizeof *count); }
