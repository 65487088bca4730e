#include "shared.cuh"

static __constant__ int gain;
__device__ int calls;
__managed__ int last_value;
__device__ Shape *shape;

__device__ int times_gain(int value) {
  atomicAdd(&calls, 1);
  last_value = value;
  return gain * value;
}

struct Square : Shape {
  __device__ int area() const override {
    static int asked;
    return 1000 * ++asked + gain * gain;
  }
};

static __global__ void make() { shape = new Square; }

extern "C" void make_shape() { make<<<1, 1>>>(); }

extern "C" void set_gain(int value) {
  cudaMemcpyToSymbol(gain, &value, sizeof value);
  cudaDeviceSynchronize();
}

extern "C" int read_calls() {
  int value = -1;
  cudaMemcpyFromSymbol(&value, calls, sizeof value);
  return value;
}
