#include "shapes.cuh"

__device__ Shape *made;
__constant__ int scale;
__managed__ int tally = 1000;

struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side * scale; }
};

static __device__ int negated(int value) { return -value; }
__device__ int (*from_shapes)(int) = negated;

__global__ void make_shape(int side) { made = new Square(side); }
__global__ void add_to_tally(int amount) { tally += amount; }
__device__ int call_back(int (*function)(int), int value) { return function(value); }
