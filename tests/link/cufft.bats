#!/usr/bin/env bats
# cuFFT's static callbacks are device functions that its own modules call through a pointer.
load fixture

# plugin NAME FACTOR: run_NAME() gives the first term of the transform of eight ones, each loaded times FACTOR.
plugin() {
  module "$1.o" <<< "#include <cufftXt.h>
__device__ cufftComplex load_$1(void *in, size_t at, void *, void *) { return {$2 * ((cufftComplex *)in)[at].x, 0}; }
__device__ cufftCallbackLoadC callback_$1 = load_$1;
extern \"C\" int run_$1() {
  cufftComplex *data;
  cufftHandle plan;
  void *callback;
  if (cudaMallocManaged(&data, 8 * sizeof *data) || cufftPlan1d(&plan, 8, CUFFT_C2C, 1)) return -1;
  for (int i = 0; i < 8; i++) data[i] = {1, 0};
  if (cudaMemcpyFromSymbol(&callback, callback_$1, sizeof callback)) return -2;
  if (cufftXtSetCallback(plan, &callback, CUFFT_CB_LD_COMPLEX, nullptr)) return -3;
  return cufftExecC2C(plan, data, data, CUFFT_FORWARD) || cudaDeviceSynchronize() ? -4 : (int)data->x;
}"
}

@test "two libraries with static cuFFT each run their own callback" {
  [[ -e $CUDA_LIB/libcufft_static.a ]] || skip "needs libcufft_static.a"
  plugin a 2
  plugin b 3
  shared cudasep-cc -lcufft_static -lculibos
  cudasep-link g++ main.o -L. -la -lb -o main
  cudasep check main
  need_gpu
  assert_equal "$(./main)" "16 24 16"
  shared "$NVCC" -lcufft_static -lculibos
  assert_differs "$(./main 2>&1)" "16 24 16"
}
