// What the host expects of a plugin.
#pragma once
#include <cuda_runtime_api.h>

struct Plugin {
  // Transforms `count` numbers in device memory with one block, and returns the launch's error.
  cudaError_t (*launch)(int *numbers, int count);
  // The same work on the host, to check it against.
  int (*expected)(int number);
};

extern "C" __attribute__((visibility("default"))) const Plugin plugin;
