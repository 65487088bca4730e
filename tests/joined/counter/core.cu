__device__ int counter;
__device__ int bump(int by) { return counter += by; }
__device__ int twice(int value) { return 2 * value; }
