#include "entry.cuh"

void upload_once();
__device__ int scaled(int value);

ENTRY(second, upload_once(), scaled(2))
