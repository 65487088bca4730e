#include "geometry.h"

// The variable and the function are libledger.so's, and the virtual call lands in libshapes.so.
__global__ void survey() { add_to_total(current_shape->area()); }

cudaError_t survey_shape() {
  survey<<<1, 1>>>();
  return cudaGetLastError();
}
