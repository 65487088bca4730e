#include "../two-libraries/result.cuh"
#include "fill.cuh"

__device__ int library_number() { return 1; }

EXPORT int run_a() { return result_of(launch_fill<int>); }
