// What shapes.cu offers to user.cu, which is in another library.
#pragma once

struct Shape {
  __device__ virtual int area() const = 0;
};

extern __device__ Shape *made;
extern __device__ int (*from_shapes)(int);
extern __constant__ int scale;
extern __managed__ int tally;

__global__ void make_shape(int side);
__global__ void add_to_tally(int amount);
__device__ int call_back(int (*function)(int), int value);
