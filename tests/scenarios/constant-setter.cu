#include "library.cuh"

extern __constant__ int factor;
void upload_factor(int value);

__global__ void OWN(multiply)(int *result) { *result = 11 * factor; }

int OWN(run)() {
  upload_factor(NUMBER);
  return result_of([](int *result) { OWN(multiply)<<<1, 1>>>(result); });
}
