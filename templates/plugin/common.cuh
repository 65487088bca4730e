#pragma once

__device__ int multiply(int a, int b);
