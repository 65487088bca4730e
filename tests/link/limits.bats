#!/usr/bin/env bats
# The limits of a device link: lifted where unrelated modules only meet, and else explained.
# shellcheck disable=SC2030,SC2031,SC2153 # run and the helpers set these
# bats file_tags=slow
load fixture

# table NAME [STATEMENT]
table() {
  module "$1.o" <<< "__constant__ int table_$1[10000]; extern __device__ int calls;
__global__ void read_$1(int *out) { *out = table_$1[*out]; ${2:-} } void run_$1(int *out) { read_$1<<<1, 1>>>(out); }"
}

@test "constants of unrelated sources get a bank each, with no cache, and constants that fit stay in one image" {
  table one
  table two
  run ! "$NVCC" -arch="$ARCH" -shared one.o two.o -o libt.so
  assert_contains "$output" "constant data"
  run -0 cudasep-cc -shared one.o two.o -o libt.so
  assert_equal "$output$(images libt.so)" 2
  cudasep check libt.so
  [[ ! -e $CUDASEP_CACHE ]]
  cudasep-cc -shared one.o a.o common.o -o libt.so
  assert_equal "$(images libt.so)" 1
}

@test "constants of tied sources are named, with what ties them" {
  table one '++calls;'
  table two '++calls;'
  module calls.o <<< '__device__ int calls;'
  refused "80000 bytes" "table_one of one.o (40000)" "tied by the variable calls" "__device__ const" -- \
    cudasep-cc -shared one.o two.o calls.o -o libt.so
}

asking() {
  module asks.o <<< "extern __device__ int calls; __global__ void probe() { ${1:-} }
int version() { cudaFuncAttributes found; cudaFuncGetAttributes(&found, probe); return found.ptxVersion; }"
}

@test "an object for an older architecture does not lower the image of code that asks for it" {
  ((${ARCH#sm_} > 80)) || skip "needs an architecture after sm_80"
  echo '__device__ int calls; __global__ void older() { ++calls; } void run() { older<<<1, 1>>>(); }' > older.cu
  cudasep-cc -arch=sm_80 -dc -fPIC older.cu
  asking
  run -0 cudasep-cc -arch="$ARCH" -cudart shared -shared older.o asks.o -o libt.so
  assert_equal "$output$(images libt.so)" 2
  if have_gpu; then
    echo 'int version(); int main() { __builtin_printf("%d", version()); }' | g++ -x c++ - -L. -lt -o main
    assert_equal "$(./main)" "${ARCH#sm_}"
  fi
  cudasep-cc -arch="$ARCH" -shared older.o a.o common.o -o libt.so
  assert_equal "$(images libt.so)" 1
  asking '++calls;'
  run -0 cudasep-cc -arch="$ARCH" -shared older.o asks.o -o libt.so
  assert_contains "$output" "older.o lowers the image for $ARCH to compute_80"
  assert_contains "$output" "tied by the variable calls"
}

# stack_says CODE TEXT: where CODE defines descend(), the link and check both say TEXT.
stack_says() {
  module deep.o <<< "$1"
  run -0 cudasep-cc -shared starts.o deep.o -o libt.so
  assert_contains "$output" "$2"
  assert_contains "$output" "start(int*) [starts.o]"
  assert_contains "$output" cudaLimitStackSize
  run -0 cudasep check libt.so
  assert_contains "$output" "${2#*]} [unknown-stack]"
}

@test "a stack that cannot be known is traced to its recursion or indirect call" {
  local frame='volatile int v[9]; v[n & 7] = n;'
  module starts.o <<< '__device__ int descend(int); __global__ void start(int *out) { *out = descend(*out); }
void run(int *out) { start<<<1, 1>>>(out); }'
  stack_says "__device__ int descend(int n) { $frame return (n ? descend(n - 1) : 0) * v[1]; }" "descend(int) [deep.o] is recursive"
  stack_says "__device__ int descend(int); __device__ int (*next)(int) = descend;
__device__ int descend(int n) { $frame return next(n) * v[1]; }" "descend(int) [deep.o] calls through a pointer, perhaps in a circle"
  module deep.o <<< "__device__ int descend(int n) { $frame return v[1]; }"
  run -0 cudasep-cc -shared starts.o deep.o -o libt.so
  assert_equal "$output" ""
  refute_contains "$(cudasep check libt.so)" unknown-stack
}

@test "setmaxnreg that -dc drops is reported, by the compile and by check" {
  echo '__global__ void __launch_bounds__(384, 1) split(int *p) { asm volatile("setmaxnreg.dec.sync.aligned.u32 40;"); *p = 1; }
void run(int *p) { split<<<1, 384>>>(p); }' > k.cu
  local flags=('-gencode=arch=compute_90a,code=[sm_90a,compute_90a]' -fPIC -shared k.cu -o libt.so)
  run -0 cudasep-cc -rdc=true "${flags[@]}"
  assert_contains "$output" "k.cu: ptxas drops setmaxnreg"
  assert_contains "$(cudasep check libt.so)" "[lost-setmaxnreg]"
  run -0 cudasep-cc "${flags[@]}"
  assert_equal "$output" ""
  refute_contains "$(cudasep check libt.so)" setmaxnreg
}

@test "a link of PTX alone fails for an undefined symbol that a kernel uses, where nvcc's passes" {
  local ptx=(-arch=compute_90 -code=compute_90 -Xcompiler -fPIC)
  echo '__device__ int nowhere(); __device__ int idle() { return nowhere(); }' > idle.cu
  echo '__device__ int nowhere(); __global__ void k(int *p) { *p = nowhere(); } void run(int *p) { k<<<1, 1>>>(p); }' > k.cu
  "$NVCC" "${ptx[@]}" -dc idle.cu k.cu "$EXAMPLE"/{a,common}.cu
  "$NVCC" "${ptx[@]}" -shared k.o -o libt.so
  run -1 cudasep check libt.so
  assert_contains "$output" "[unresolved-ptx]"
  refused "k.o needs the device symbol nowhere()" -- cudasep-cc "${ptx[@]}" -shared k.o -o libu.so
  cudasep-cc "${ptx[@]}" -shared idle.o a.o common.o -o libu.so
  run -0 cudasep check libu.so
  refute_contains "$output" cudasep-cc
}

@test "joined libraries that exceed a limit together are reported before they run" {
  export CUDASEP_ROLE=joined LD_LIBRARY_PATH=.:$CUDA_LIB
  module heavy.o <<< '__constant__ float weights[10000];
__device__ float heavy(const volatile float *p) {
  float v[96], s = weights[(int)*p];
  _Pragma("unroll") for (int i = 0; i < 96; i++) v[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < 96; i++) s = s * v[95 - i] + v[i] * p[i];
  return s; }'
  module bounded.o <<< '__constant__ float more[10000]; __device__ float heavy(const volatile float *);
__global__ void __launch_bounds__(1024) bounded(float *p) { p[99] = heavy(p) + more[(int)*p]; } void run(float *p) { bounded<<<1, 1>>>(p); }'
  cudasep-cc -cudart shared -shared heavy.o -o libheavy.so
  run -0 cudasep-cc -cudart shared -shared bounded.o -L. -lheavy -o libbounded.so
  assert_contains "$output" "is limited to 64 registers"
  run -1 cudasep check libbounded.so
  assert_contains "$output" "[register-limit]"
  assert_contains "$output" "[constant-bank]"
}
