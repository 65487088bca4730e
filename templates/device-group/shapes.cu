#include "geometry.h"
#include <new>

struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};

alignas(Square) __device__ char storage[sizeof(Square)];

__global__ void construct_square(int side) { current_shape = new (storage) Square(side); }

cudaError_t make_square(int side) {
  construct_square<<<1, 1>>>(side);
  return cudaGetLastError();
}
