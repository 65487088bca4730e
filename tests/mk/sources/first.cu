#include "entry.cuh"

void upload_once();
__device__ int scaled(int value);

ENTRY(first, upload_once(), scaled(1))
