#pragma once

// Each queues a kernel that replaces the side length at `value`, in device memory.
void square_area(int *value);
void cube_volume(int *value);

#ifdef __CUDACC__
__device__ int power(int base, int exponent);
#endif
