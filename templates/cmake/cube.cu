#include "geometry.h"

__global__ void volume(int *value) { *value = power(*value, 3); }

void cube_volume(int *value) { volume<<<1, 1>>>(value); }
