#include "../two-libraries/result.cuh"
#include "fill.cuh"

__device__ int library_number() { return 2; }

EXPORT int run_b() { return result_of(launch_fill<int>); }
