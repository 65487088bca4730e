#include "shared.cuh"

extern "C" __device__ int amplified(int value) { return times_gain(value); }
extern "C" __device__ int area_of_shape() { return shape->area(); }
