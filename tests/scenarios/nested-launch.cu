// Launches from the device, so each library that holds it also holds the device runtime.
__global__ void double_it(int *result) { *result *= 2; }

__device__ void double_later(int *result) { double_it<<<1, 1>>>(result); }
