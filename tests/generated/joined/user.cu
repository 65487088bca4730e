// The kernels of one library, the core too. It is compiled for each LIBRARY and FEATURE.
#include "core.cuh"

namespace LIBRARY {
#ifdef FEATURE_basics
__global__ void bump_counter(int *result) { *result = next_count(); }
__global__ void read_scale(int *result) { *result = scale; }
__global__ void raise(int *result) { *result = ++level; }
ENTRY(count) { return result_of(bump_counter); }
ENTRY(scale) { return result_of(read_scale); }
ENTRY(upload) { return write_first_int(&scale, value); }
ENTRY(raise) { return result_of(raise); }
ENTRY(level) { return level += value; }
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
ENTRY(weigh) { return write_first_int(&weight, value); }
#endif

#ifdef FEATURE_tables
__constant__ int own_steps[8] = {10 * NUMBER, 20, 30, 40, 50, 60, 70, 80};
__device__ const int *first_step = steps;
__global__ void pick(int *result) { *result = (*result % 2 ? steps : own_steps)[*result / 3] + *first_step; }
__global__ void add_up(int *result) { *result = sum_of(steps, *result % 8) + sum_of(own_steps, 2); }
__global__ void recall(int *result) { *result = remembered(false, 0); }
ENTRY(pick) { return result_of(pick, value); }
ENTRY(sum) { return result_of(add_up, value); }
ENTRY(step) { return write_first_int(steps, value); }
ENTRY(recall) { return result_of(recall); }
#endif

#ifdef FEATURE_hook
static __constant__ int offset = NUMBER;
static __device__ int own_hook(int value) { return 1000 * offset + 10 * scale + remembered(true, value); }
__global__ void set_hook(int *) { hook = own_hook; }
__global__ void call_hook(int *result) { *result = hook ? hook(*result) + 100000 * (hook == own_hook) : 0; }
ENTRY(hook) { return result_of(set_hook); }
ENTRY(call) { return result_of(call_hook, value); }
ENTRY(shift) { return write_first_int(&offset, value); }
#endif
} // namespace LIBRARY
