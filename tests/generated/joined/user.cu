// The kernels of one library, the core too. It is compiled for each LIBRARY and FEATURE.
#include "core.cuh"

namespace LIBRARY {
#ifdef FEATURE_basics
__global__ void bump_counter(int *result) { *result = next_count(); }
__global__ void read_scale(int *result) { *result = scale; }
__global__ void raise(int *result) { *result = ++level; }
ENTRY(count) { return result_of(bump_counter); }
ENTRY(scale) { return result_of(read_scale); }
ENTRY(upload) { return -cudaMemcpyToSymbol(scale, &value, sizeof value); }
ENTRY(raise) { return result_of(raise); }
ENTRY(level) { return level += value; }
ENTRY(poke) {
  void *address;
  int error = cudaGetSymbolAddress(&address, scale);
  return error ? -error : -cudaMemcpy(address, &value, sizeof value, cudaMemcpyHostToDevice);
}
#endif

#ifdef FEATURE_common
__global__ void bump_tally(int *result) { *result = next_tally(); }
ENTRY(tally) { return result_of(bump_tally); }
#endif

#ifdef FEATURE_inline
__global__ void take(int *result) { *result = next_ticket(); }
ENTRY(ticket) { return result_of(take); }
#endif

#ifdef FEATURE_virtual
__constant__ int weight = NUMBER;
__device__ int asked;
struct Own : Shape {
  __device__ int sides() const override { return 100 * weight + scale + 10000 * ++asked; }
};
__global__ void make(int *) { shape = new Own; }
__global__ void ask(int *result) { *result = shape ? shape->sides() : 0; }
ENTRY(make) { return result_of(make); }
ENTRY(ask) { return result_of(ask); }
ENTRY(weigh) { return -cudaMemcpyToSymbol(weight, &value, sizeof value); }
#endif
} // namespace LIBRARY
