#include "curves.h"
#include <cstdio>

int main() {
  int value = 0, slope = 0;
  // The second upload must not replace the first: each library has its own constant memory.
  cudaError_t error = values_set({{1, 2, 3}});
  if (!error) error = slopes_set({{0, 5, 10}});
  if (!error) error = values_at(4, &value);
  if (!error) error = slopes_at(4, &slope);
  if (error) {
    std::fprintf(stderr, "demo: %s\n", cudaGetErrorString(error));
    return 1;
  }
  bool right = value == 57 && slope == 85;
  std::printf("value %d, slope %d: %s\n", value, slope, right ? "ok" : "expected 57 and 85");
  return !right;
}
