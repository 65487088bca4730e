#include "geometry.h"
#include <cstdio>
#include <cuda_runtime_api.h>

static bool measures(const char *what, void (*measure)(int *), int side, int expected) {
  int *on_device = nullptr, result = 0;
  cudaMalloc(reinterpret_cast<void **>(&on_device), sizeof side);
  cudaMemcpy(on_device, &side, sizeof side, cudaMemcpyHostToDevice);
  measure(on_device);
  cudaMemcpy(&result, on_device, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  if (cudaError_t error = cudaGetLastError()) {
    std::printf("%s: %s\n", what, cudaGetErrorString(error));
    return false;
  }
  std::printf("%s: %d (%s)\n", what, result, result == expected ? "right" : "wrong");
  return result == expected;
}

int main() {
  bool area = measures("area", square_area, 7, 49);
  bool volume = measures("volume", cube_volume, 7, 343);
  return area && volume ? 0 : 1;
}
