// One member of a group; the others use all of this.
__device__ int counter;

__device__ int count(int step) { return counter += step; }
__global__ void count_hundred() { count(100); }
