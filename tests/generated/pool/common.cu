// The module that both libraries hold. SPACE is __constant__ or __device__.
#include "state.cuh"

SPACE int table;
__device__ int tally;

__global__ void read_table(int *out) { *out = table; }
__global__ void bump_tally(int *out) { *out = ++tally; }

int common_read() {
  return result_of([](int *out) { read_table<<<1, 1>>>(out); });
}

int common_bump() {
  return result_of([](int *out) { bump_tally<<<1, 1>>>(out); });
}

void set_by_upload(int value) { cudaMemcpyToSymbol(table, &value, sizeof value); }

void set_by_stream(int value) {
  cudaMemcpyToSymbolAsync(table, &value, sizeof value, 0, cudaMemcpyHostToDevice, cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamPerThread);
}

void set_by_address(int value) {
  void *address = nullptr;
  if (!cudaGetSymbolAddress(&address, table))
    cudaMemcpy(address, &value, sizeof value, cudaMemcpyHostToDevice);
}

#ifdef KERNEL_SETS
__global__ void fill_table(int value) { table = value; }
void set_by_kernel(int value) { fill_table<<<1, 1>>>(value); }
#endif
