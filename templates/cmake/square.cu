#include "geometry.h"

__global__ void area(int *value) { *value = power(*value, 2); }

void square_area(int *value) { area<<<1, 1>>>(value); }
