// What the group's libraries offer to the host and, under nvcc, to each other's device code.
#pragma once
#include <cuda_runtime_api.h>

cudaError_t make_square(int side);  // libshapes.so: builds the current shape on the device
cudaError_t survey_shape();         // libsurvey.so: adds the current shape's area to the total
cudaError_t read_total(int *value); // libledger.so

#ifdef __CUDACC__
struct Shape {
  __device__ virtual int area() const = 0;
};

// These are in libledger.so, and there is one of each in the process.
extern __device__ const Shape *current_shape;
__device__ void add_to_total(int amount);
#endif
