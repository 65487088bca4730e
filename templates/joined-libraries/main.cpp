#include "physics.h"
#include <cstdio>

int main() {
  const int count = 8;
  int *positions = nullptr, last = 0, lookups = 0;
  cudaError_t error = cudaMalloc(reinterpret_cast<void **>(&positions), count * sizeof(int));
  if (!error) error = cudaMemset(positions, 0, count * sizeof(int));
  if (!error) error = set_strength(3);
  if (!error) error = push(positions, count);
  if (!error) error = cudaMemcpy(&last, positions + count - 1, sizeof last, cudaMemcpyDeviceToHost);
  if (!error) error = count_lookups(&lookups);
  if (error) {
    std::fprintf(stderr, "demo: %s\n", cudaGetErrorString(error));
    return 1;
  }
  bool right = last == 21 && lookups == count;
  std::printf("position %d after %d lookups: %s\n", last, lookups, right ? "ok" : "expected 21 after 8");
  return !right;
}
