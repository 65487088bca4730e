#pragma once
#include "../../../examples/two-libraries/result.cuh"

// Defines an exported function that runs SETUP on the host and returns EXPRESSION from a kernel.
#define ENTRY(name, setup, expression)                                                                       \
  static __global__ void name##_kernel(int *result) { *result = expression; }                                \
  EXPORT int name() {                                                                                        \
    setup;                                                                                                   \
    return result_of([](int *result) { name##_kernel<<<1, 1>>>(result); });                                  \
  }
