// Small device functions that each use state in another way. They do little else, so any cost shows.
#include "functions.cuh"
#include <initializer_list>
#include <vector>

#define GAINS                                                                                                \
  g0, g1, g2, g3, g4, g5, g6, g7, g8, g9, g10, g11, g12, g13, g14, g15, g16, g17, g18, g19, g20, g21, g22,   \
      g23, g24, g25, g26, g27, g28, g29, g30, g31

struct Parameters {
  float a, b, c, d, e, f;
  int mode;
  double weight;
};

__constant__ float GAINS, coefficients[32], table[1024];
__constant__ float initialized[16] = {.1f, .2f, .3f, .4f, .5f, .6f, .7f, .8f,
                                      .9f, .8f, .7f, .6f, .5f, .4f, .3f, .2f};
__constant__ double wide_coefficients[16];
__constant__ float3 quadratics[64];
__constant__ int degree;
__constant__ Parameters parameters;
__device__ float samples[1024], gain;
__device__ unsigned negatives;

__device__ float one_constant(float x) { return fmaf(x, g0, 1); }

__device__ float eight_constants(float x) {
  for (float factor : {g0, g1, g2, g3, g4, g5, g6, g7}) x = fmaf(x, factor, 1);
  return x;
}

__device__ float many_constants(float x) {
  for (float factor : {GAINS}) x = fmaf(x, factor, 1);
  return x;
}

template <typename Number> static __device__ float horner(Number x, const Number *factors, int count) {
  Number sum = 0;
  for (int i = 0; i < count; i++) sum = fma(sum, x, factors[i]);
  return sum;
}

__device__ float polynomial(float x) { return horner(x * 1e-3f, coefficients, 32); }
__device__ float polynomial_of_doubles(float x) { return horner(x * 1e-3, wide_coefficients, 16); }
__device__ float polynomial_of_any_degree(float x) { return horner(x * 1e-3f, table, degree); }

__device__ float table_with_initializer(float x) {
  for (float factor : initialized) x = fmaf(x, factor, 1);
  return x;
}

__device__ float table_by_thread(float x) { return table[(int)x & 3] + x * .5f + 1; }

__device__ float stencil(float x) {
  for (int i = 0; i < 25; i++) x += coefficients[i] * samples[(threadIdx.x + 7 * i + blockIdx.x) % 1024];
  return x;
}

__device__ float structure(float x) {
  const Parameters &p = parameters;
  return p.mode > 3 ? fmaf(fmaf(x, p.a, p.b), p.c, p.d) * p.e + p.f : x;
}

__device__ float structures(float x) {
  float sum = 0;
  for (int i = 0; i < degree; i++) sum += (quadratics[i].x * x + quadratics[i].y) * x + quadratics[i].z;
  return sum * 1e-4f;
}

__device__ float many_constants_once(float x) { return many_constants(x); }
__device__ float polynomial_once(float x) { return polynomial(x); }
__device__ float structure_once(float x) { return structure(x); }

__device__ float device_variable(float x) { return fmaf(x, gain, 1); }
__device__ float device_table(float x) { return samples[(int)x & 1023] + x * .5f + 1; }

__device__ float counter(float x) {
  if (x < 0) atomicAdd(&negatives, 1);
  return x * .99f + 1;
}

__device__ float shared_memory(float x) {
  __shared__ float exchanged[256];
  exchanged[threadIdx.x] = x;
  __syncthreads();
  x = exchanged[threadIdx.x ^ 1] * .5f + 1;
  __syncthreads();
  return x;
}

// One step of a tiled product of matrices.
__device__ float shared_tile(float x) {
  __shared__ float left[16][16], right[16][16];
  int row = threadIdx.x / 16, column = threadIdx.x % 16;
  left[row][column] = x;
  right[row][column] = column / 256.f;
  __syncthreads();
  x = 1;
  for (int i = 0; i < 16; i++) x += left[row][i] * right[i][column];
  __syncthreads();
  return x;
}

__device__ float block_sum(float x) {
  __shared__ float of_warps[8];
  for (int distance = 16; distance; distance /= 2) x += __shfl_down_sync(~0u, x, distance);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = x;
  __syncthreads();
  x = 0;
  for (float part : of_warps) x += part;
  __syncthreads();
  return x / 256;
}

__device__ float wide_division(float x) { return (((long long)x + 3) << 40) / ((long long)degree << 34 | 1); }

__device__ float math_library(float x) {
  return sin((double)x) * exp(-(double)g1) + pow((double)g2, x * 1e-3);
}

static __device__ float branch(int depth, float x) {
  return depth < 2 ? x * g6 : branch(depth - 1, x) + branch(depth - 2, x);
}

__device__ float recursion(float x) { return branch(degree / 12, x) * .1f; }
__device__ __noinline__ float never_inlined(float x) { return fmaf(fmaf(x, g3, g4), g5, 1); }

// Each element gets another value, so that a load from a wrong place changes the result.
template <typename Number, typename Variable> static void fill(Variable &variable) {
  static int count;
  std::vector<Number> values(sizeof variable / sizeof(Number));
  for (Number &value : values) value = .25f + count++ % 61 / 128.f;
  cudaMemcpyToSymbol(variable, values.data(), sizeof variable);
}

template <typename... Variables> static void fill_floats(Variables &...variables) {
  (fill<float>(variables), ...);
}

__global__ void first_launch() {}

extern "C" void start() {
  const int terms = 64;
  const Parameters chosen = {.3f, .4f, .5f, .6f, .7f, .8f, 5, 1};
  fill_floats(GAINS, coefficients, table, quadratics, samples, gain);
  fill<double>(wide_coefficients);
  cudaMemcpyToSymbol(degree, &terms, sizeof terms);
  cudaMemcpyToSymbol(parameters, &chosen, sizeof chosen);
  first_launch<<<1, 1>>>();
  cudaDeviceSynchronize();
}
