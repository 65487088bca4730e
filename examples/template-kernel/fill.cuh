#pragma once

// Each library defines its own.
__device__ int library_number();

template <class T> __global__ void fill(T *result) { *result = library_number(); }

// Not inlined, like any launcher of real size.
template <class T> __attribute__((noinline)) void launch_fill(T *result) { fill<<<1, 1>>>(result); }
