#include "entry.cuh"

void upload_once();
__device__ int scaled(int value);
__device__ int count(int step);

ENTRY(count_seven, upload_once(), count(scaled(1)))
