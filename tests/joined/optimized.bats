#!/usr/bin/env bats
# Inlining across libraries with -dlto. A launch shows by its kernel's name which version it runs.
# shellcheck disable=SC2030,SC2031 # a test's role is meant for that test alone
load fixture

CORE='__constant__ int gain = 2;
static __device__ int calls;
__device__ int step(int value) { return gain * value + ++calls + OFFSET; }
__device__ int remembered(bool stores, int value) { static int last = 3; return stores ? last = value : last; }
__global__ void store() { remembered(true, 50); }
extern "C" int run_core() { int ten = 10; store<<<1, 1>>>(); return cudaMemcpyToSymbol(gain, &ten, sizeof ten); }'

PLUGIN="$RESULT"'
__device__ int step(int value);
__device__ int remembered(bool stores, int value);
__global__ void iterate(int *result) { *result = step(100) + remembered(false, 0); }
EXPORT int run_plugin() { return RESULT(iterate); }'

# build_core OFFSET [FLAG...]
build_core() {
  module inlined.o -dlto -DOFFSET="$1" <<< "$CORE"
  library core inlined.o -dlto "${@:2}"
}

build_both() {
  build_core 0 "$@"
  module plugin.o -dlto <<< "$PLUGIN"
  library plugin plugin.o -dlto -lcore
}

# runs VERSION VALUES COMMAND...: the plugin's kernel runs in that version, and on a GPU the values are right.
runs() {
  local kernel=_Z7iteratePi
  [[ $1 == ordinary ]] || kernel+=9optimized
  assert_equal "$(RECORDER_ONLY=launch recorded "${@:3}" | grep iterate | cut -d ' ' -f 1,3 | sort -u)" "launch $kernel" || return
  refute_contains "$(recorded "${@:3}")" UNREGISTERED || return
  if have_gpu; then assert_equal "$("${@:3}")" "$2"; fi
}

@test "a plugin's kernel inlines the core's functions and shares its variables, early or late" {
  build_both
  runs optimized "0 1051 1052" ./steps +plugin +core core plugin plugin
  runs optimized "0 1051 1052" ./steps +core core +plugin plugin plugin
  objcopy -O binary -j .cudasep.optimized libplugin.so optimized
  assert_contains "$(tr -d '\0' < optimized)" ".entry _Z7iteratePi9optimized"
  refute_contains "$(tr -d '\0' < optimized)" call.uni
  cudasep check --local steps libplugin.so
}

# with_tables SHARED-DECLARATIONS: a plugin whose kernel fills `tile` with a core's sum over a table. Prints its PTX.
with_tables() {
  module tables.o -dlto << 'END' || return
__constant__ struct { int count, pad[3], digits[64]; } table;
__device__ int number(int lead) { for (int i = 0; i < table.count; i++) lead = 2 * lead + table.digits[i]; return lead % 1000; }
__device__ int through_flag(int value) { __shared__ int flag[2]; flag[threadIdx.x] = value; __syncthreads(); return *flag; }
extern "C" int run_core() { int given[] = {5, 0, 0, 0, 1, 0, 1, 1, 0}; return cudaMemcpyToSymbol(table, given, sizeof given); }
END
  module plugin.o -dlto <<< "$RESULT
__device__ int number(int lead), through_flag(int value);
__global__ void iterate(int *result) {
  $1
  for (int i = 0; i < 3 * blockDim.x; i++) tile[threadIdx.x + i + 1] = number(i ? tile[i] : 0);
  __syncthreads();
  *result = ${2-}(tile[3]);
}
EXPORT int run_plugin() { return RESULT(iterate); }" || return
  library core tables.o && library plugin plugin.o -lcore --cudasep-store-image || return
  runs optimized "0 254" ./steps +plugin +core core plugin || return
  runs optimized "0 254" ./steps +core core +plugin plugin || return
  objcopy -O binary -j .cudasep.optimized libplugin.so optimized || return
  tr -d '\0' < optimized
}

@test "optimized code aligns shared arrays, and names a table where it reads it, for faster loads" {
  run -0 with_tables '__shared__ int tile[64];'
  assert_contains "$output" ".shared .align 16 .b8 _ZZ7iteratePiE4tile[256]"
  grep -A 1 'mov.u64 %rd[0-9]*, table;' <<< "$output" | grep -q 'add.s64 \(%rd[0-9]*\), \1, '
  run -0 with_tables '__shared__ int tile[65];'
  assert_contains "$output" ".shared .align 16 .b8 _ZZ7iteratePiE4tile[260]"
}

@test "a kernel that fills its shared memory to the last byte still fits" {
  run -0 with_tables '__shared__ int tile[12284]; __shared__ volatile int rest[2]; rest[threadIdx.x] = 0;' through_flag
  assert_contains "$output" ".shared .align 4 .b8 _ZZ7iteratePiE4tile[49136]"
}

@test "the optimizer gets threads, and the library does not depend on their number" {
  local threads
  need_splitting
  build_both
  for threads in 2 3; do
    cudasep-cc -v -t $threads -cudart shared -shared plugin.o -L. -lcore -o libplugin.so 2> log
    assert_equal "$(grep -c -- '/\(nvlink\|ptxas\) .* -split-compile [0-9]$' log)" 2
    mv libplugin.so $threads.so
  done
  cmp 2.so 3.so
}

@test "a compile with -dlto leaves no file but the object" {
  mkdir empty
  cudasep-cc -arch="$ARCH" -dlto -dc "$COUNTER/core.cu" -o empty/core.o
  assert_equal "$(ls -A empty)" core.o
}

@test "a program's stored image has the optimized kernels, by a host link too" {
  build_core 0
  module plugin.o -dlto <<< "$PLUGIN"
  cudasep-link g++ -shared plugin.o -L. -lcore "${CUDART_SHARED[@]}" -o libplugin.so
  echo '#include <cstdio>
extern "C" int run_plugin(); int main() { std::printf("%d", run_plugin()); }' | g++ -x c++ - -c -o caller.o
  cudasep-cc -cudart shared -dlto caller.o -L. -lplugin -lcore -o main
  runs optimized 204 ./main
  assert_equal "$(reached ./main)" main
}

@test "once the core is built again, the plugin runs the new code, and check says that it is slower" {
  build_both
  build_core 7000
  runs ordinary "0 8051" ./steps +plugin +core core plugin
  runs ordinary "0 8051" ./steps +core core +plugin plugin
  run cudasep check --local steps libplugin.so
  assert_contains "$output" "libplugin.so"
  assert_contains "$output" "inlined"
}

@test "a strong definition that comes later is not passed over for an inlined weak one" {
  local declaration='template <class T> __device__ T pick(T value);'
  module weak.o -dlto <<< 'template <class T> __device__ T pick(T value) { return value; }
template __device__ int pick(int);'
  module strong.o <<< "$declaration"' template <> __device__ int pick(int value) { return -value; }'
  module plugin.o -dlto <<< "$RESULT
$declaration"'
__global__ void iterate(int *result) { *result = pick(100); }
EXPORT int run_plugin() { return RESULT(iterate); }'
  library core weak.o -dlto
  library plugin plugin.o -dlto -lcore
  library strong strong.o -Xlinker --no-as-needed -lplugin
  runs optimized 100 ./steps +plugin plugin
  runs ordinary -100 ./steps +strong +plugin plugin
}

@test "a private library inlines what it imports, and stops once the other is built again" {
  export CUDASEP_ROLE=private
  build_both --cudasep-linkable
  runs optimized "0 1051" ./steps +core core +plugin plugin
  build_core 7000
  run -0 complaint ./steps +plugin plugin
  for text in libplugin.so libcore.so "link it again"; do assert_contains "$output" "$text"; done
  assert_equal "$(RECORDER_ONLY=launch reached ./steps +plugin plugin)" UNREGISTERED
}

@test "a variable that a private library's optimizer has made a constant cannot be imported" {
  export CUDASEP_ROLE=private
  module mode.o -dlto <<< "$RESULT"'
__device__ int mode;
__device__ void set_mode(int value) { mode = value; }
__global__ void tell(int *result) { *result = mode; }
EXPORT int run_core() { return RESULT(tell); }'
  module setter.o -dlto <<< "$RESULT"'
__device__ void set_mode(int value);
__global__ void set(int *) { set_mode(4); }
EXPORT int run_plugin() { return RESULT(set); }'
  cudasep-cc -arch="$ARCH" -dlto -cudart shared -shared mode.o -o libcore.so
  refused mode --cudasep-linkable -- library plugin setter.o -dlto -lcore
  library core mode.o -dlto --cudasep-linkable
  library plugin setter.o -dlto -lcore
  gives "0 4" "LINKED libcore.so" ./steps +core +plugin plugin core
}

# bats test_tags=slow
@test "other toolkits inline too, with their own tools whatever PATH holds, also for two kinds of GPU" {
  local toolkit tried=0
  printf '%s\n' "$CORE" '__device__ int (*hook)(int) = step;' > inlined.cu
  printf '%s\n' "$PLUGIN" > plugin.cu
  for toolkit in "$ROOT"/.deps/cuda-{12.0,12.9,13.5}; do
    [[ -d $toolkit ]] || continue
    local flags=(--cudasep-nvcc="$toolkit/bin/nvcc" -rdc=true -fPIC -shared -cudart shared -I"$EXAMPLE" -DOFFSET=0
      -gencode 'arch=compute_80,code=lto_80' -gencode 'arch=compute_90,code=lto_90')
    cudasep-cc "${flags[@]}" inlined.cu -o libcore.so 2> messages
    cudasep-cc "${flags[@]}" plugin.cu -L. -lcore -o libplugin.so 2>> messages
    assert_equal "$(< messages)" ""
    assert_contains "$(readelf -SW libplugin.so)" .cudasep.optimized
    tried=$((tried + 1))
  done
  ((tried)) || skip "needs other toolkits in .deps"
}
