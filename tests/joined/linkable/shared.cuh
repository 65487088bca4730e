#pragma once

struct Shape {
  __device__ virtual int area() const = 0;
};

extern __device__ Shape *shape;
__device__ int times_gain(int value);
