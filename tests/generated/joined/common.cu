// A module that several libraries hold.
#include "core.cuh"

__device__ int tally;
__device__ int next_tally() { return ++tally; }
