// CUDA in a .cpp file, which needs no other device code.
#include "entry.cuh"

ENTRY(alone, , 5)
