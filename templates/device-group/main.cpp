#include "geometry.h"
#include <cstdio>

int main() {
  cudaError_t error = cudaSuccess;
  for (int side = 3; side <= 4 && !error; side++) {
    error = make_square(side);
    if (!error) error = survey_shape();
  }
  int total = 0;
  if (!error) error = read_total(&total);
  if (error) {
    std::fprintf(stderr, "demo: %s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("total area %d: %s\n", total, total == 25 ? "ok" : "expected 25");
  return total != 25;
}
