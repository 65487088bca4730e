#include <cstdio>

extern "C" __global__ void greet() { printf("hello from the GPU\n"); }
