// Header-only state, which each library compiles for itself.
#include "state.cuh"

// It makes the compiler give this module an id of its own.
__device__ int OWN(unrelated_)() { return NUMBER; }

#ifdef __CUDACC_RDC__
inline __device__ int draws;
inline __constant__ int factor;
#else
static __device__ int draws;
static __constant__ int factor;
#endif

template <class T> __global__ void bump_draws(T *out) { *out = ++draws; }
template <class T> __attribute__((noinline)) void draw(T *out) { bump_draws<<<1, 1>>>(out); }
int OWN(header_bump_)() { return result_of(draw<int>); }

#ifdef OWN_KERNEL
#define SCOPE OWN(in_)
namespace SCOPE {
__global__ void read_factor(int *out) { *out = factor; }
} // namespace SCOPE

template <class T> __attribute__((noinline)) void configure(T value) {
  cudaMemcpyToSymbol(factor, &value, sizeof value);
}

int OWN(header_set_and_read_)(int value) {
  configure(value);
  return result_of([](int *out) { SCOPE::read_factor<<<1, 1>>>(out); });
}
#endif
