// Stands for a kernel that NVRTC compiles.
extern "C" __device__ int amplified(int value);
extern "C" __device__ int area_of_shape();

extern "C" __global__ void use(int *results) {
  results[0] = amplified(6);
  results[1] = area_of_shape();
}
