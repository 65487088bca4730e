#include "geometry.h"

__device__ int power(int base, int exponent) { return exponent ? base * power(base, exponent - 1) : 1; }
