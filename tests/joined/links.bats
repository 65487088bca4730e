#!/usr/bin/env bats
# How joined libraries are linked, and what a link or check says of a set that cannot work.
load fixture

@test "libraries share a variable by every route; with nvcc they do not link" {
  "$NVCC" -arch="$ARCH" -shared core.o -o libcore.so
  run ! "$NVCC" -arch="$ARCH" -shared a.o -L. -lcore -o liba.so
  assert_contains "$output" "Undefined reference"
  for route in one_step bare_dlink host_link both; do
    echo "$route"
    $route -shared core.o -o libcore.so
    for name in a b; do $route -shared $name.o -L. -lcore -o lib$name.so; done
    g++ main.o -L. -la -lb -o main
    counts_in liba.so
  done
}
one_step() { cudasep-cc -cudart shared -Xlinker --as-needed "$@"; }
host_link() { cudasep-link g++ -Wl,--as-needed "$@" "${CUDART_SHARED[@]}"; }
bare_dlink() { cudasep-cc -dlink "$2" -o link.o && g++ -Wl,--as-needed link.o "$@" "${CUDART_SHARED[@]}"; }
both() { cudasep-cc -dlink "$2" -o link.o && CUDASEP_ROLE='' host_link link.o "$@"; }

# bats test_tags=slow
@test "every linker will do, with unused sections dropped and symbols stripped" {
  for linker in bfd gold lld mold; do
    command -v ld.$linker > /dev/null || continue
    host_link -fuse-ld=$linker -Wl,--gc-sections -s -shared core.o -o libcore.so
    for name in a b; do host_link -fuse-ld=$linker -Wl,--gc-sections -s -shared $name.o -L. -lcore -o lib$name.so; done
    host_link -fuse-ld=$linker -Wl,--gc-sections main.o -L. -la -lb -o main
    counts_in main
  done
}

@test "a program stores the image, which serves until a library changes" {
  three_libraries
  cudasep-link g++ main.o -L. -la -lb -o main
  counts_in main
  assert_contains "$(cudasep inspect main)" "stores the image"
  module core.o <<< '__device__ int counter = 100; __device__ int bump(int by) { return counter += by; }'
  library core core.o
  gives "101 111 112" "liba.so liba.so liba.so" ./main
  run -0 cudasep check main
  assert_contains "$output" "[stale-stored-image]"
}

@test "a module that several files hold exists once, and the program's kernels take part" {
  library a a.o core.o
  cudasep-cc -cudart shared main.o b.o core.o -L. -la -o main
  counts_in main
  refute_contains "$(cudasep check main)" private-variable
}

@test "a library calls a device function of the program" {
  library a a.o
  library b b.o
  host_link main.o core.o -L. -la -lb -o main
  counts_in main
}

@test "a static initializer launches a kernel that needs a file which starts later" {
  module early.o <<< '#include "result.cuh"
__device__ int bump(int by);
__global__ void early(int *result) { *result = bump(100); }
static int first = result_of([](int *result) { early<<<1, 1>>>(result); });'
  library a a.o early.o
  library b b.o
  bare_dlink main.o core.o -L. -la -lb -o main
  gives "101 111 112" "main main main main" ./main
}

@test "a private library lives beside joined ones, with its own copy" {
  library a a.o core.o
  CUDASEP_ROLE=private library b b.o core.o
  g++ main.o -L. -la -lb -o main
  gives "1 10 2" "liba.so libb.so liba.so" ./main
  cudasep check main
}

@test "a joined library imports from one that is not joined" {
  CUDASEP_ROLE=private library core core.o
  module a.o <<< '#include "result.cuh"
__device__ int twice(int value);
__global__ void doubled(int *result) { *result = twice(4); }
EXPORT int run_a() { return result_of([](int *result) { doubled<<<1, 1>>>(result); }); }'
  library a a.o -lcore
  gives 8 liba.so ./steps +a a
  library b b.o -lcore
  gives "10 20" "LINKED LINKED" ./steps +b b b
}

@test "an undefined device symbol is reported by the first link that sees the set, and by check" {
  library a a.o
  library b b.o
  refused "liba.so needs the device symbol bump(int)" -- host_link main.o -L. -la -lb -o main
  refused "needs the device symbol bump(int)" -- host_link -shared -Wl,-z,defs a.o -o libstrict.so
  run ! g++ main.o -L. -la -lb -o main
  assert_contains "$output" __cudasep_device__Z4bumpi
  run -1 cudasep check liba.so
  assert_contains "$output" "[undefined-device-symbol]"
  assert_contains "$(complaint ./steps +a a)" "liba.so needs the device symbol bump(int)"
}

@test "so is a device symbol that two files define" {
  module rival.o <<< '__device__ int bump(int) { return 0; }'
  library core core.o
  refused "both define bump(int)" libcore.so -- library a a.o rival.o -lcore
  module twice.o <<< '__device__ int twice(int); __global__ void doubled(int *p) { *p = twice(*p); }'
  library a a.o rival.o twice.o
  run -1 cudasep check libcore.so liba.so
  assert_contains "$output" "[clashing-device-symbol]"
  assert_contains "$(complaint ./steps +core +a)" "./liba.so and ./libcore.so both define bump(int)"
}

@test "the static runtime is refused, by the link or else at loading" {
  refused "shared CUDA runtime" "-cudart shared" -- cudasep-cc -shared core.o -o libcore.so
  refused "shared CUDA runtime" "$CUDA_LIB/libcudart_static.a" -- cudasep-link g++ -shared core.o "${CUDART_STATIC[@]}" -o libcore.so
  cudasep-cc -dlink a.o core.o -o link.o
  g++ -shared a.o core.o link.o "${CUDART_STATIC[@]}" -o liba.so
  run -1 cudasep check liba.so
  assert_contains "$output" "[joined-static-runtime]"
  run -0 ./steps +a
  assert_contains "$output" "static CUDA runtime"
}

@test "host code names another library's variable, or is told why it cannot" {
  local reader='extern __device__ int counter;
extern "C" int run_peek() { int value = -1; cudaMemcpyFromSymbol(&value, counter, sizeof value); return value; }'
  three_libraries
  module peek.o <<< "$reader"
  library peek peek.o -lcore
  gives "1 1" liba.so ./steps +a +peek a peek
  ((CUDA_MAJOR >= 13)) || return 0
  compile hidden.o "$NVCC" -arch="$ARCH" -dc <<< "$reader"
  refused "hidden.o: names counter" "hidden-visibility=false" -- library peek hidden.o -lcore
}

@test "code for -dlto alone gets PTX from cudasep-cc, and is refused without" {
  local flags=("-gencode=arch=compute_${ARCH#sm_},code=lto_${ARCH#sm_}" -dc -Xcompiler -fPIC "$COUNTER/core.cu")
  need_device_lto
  "$NVCC" "${flags[@]}"
  refused "core.o: has only code for -dlto" -- library core core.o
  cudasep-cc "${flags[@]}"
  library core core.o
}

@test "a version script does not keep the libraries apart" {
  echo '{ global: run_*; local: *; };' > exports.map
  library core core.o -Xlinker --version-script=exports.map
  for name in a b; do library $name $name.o -lcore -Xlinker --version-script=exports.map; done
  g++ main.o -L. -la -lb -o main
  counts_in liba.so
}

@test "inspect and graph show what is joined" {
  need jq
  three_libraries
  assert_contains "$(cudasep inspect liba.so)" $'joined\n    needs        bump(int)'
  assert_equal "$(cudasep inspect --json liba.so | jq -c .joined)" '{"group":null,"needs":["bump(int)"]}'
  run -0 cudasep graph liba.so libb.so
  assert_equal "$(grep -c 'joined image' <<< "$output")" 1
  assert_equal "$(grep -c 'device code uses\\nbump(int)' <<< "$output")" 2
}

@test "a record of a later version is refused" {
  library core core.o
  sed -i 's/cudasep joined 1/cudasep joined 2/' libcore.so
  refused libcore.so "later version" -- library a a.o -lcore
}

# bats test_tags=slow
@test "a program at a fixed position registers with every linker" {
  for linker in bfd gold lld mold; do
    command -v ld.$linker > /dev/null || continue
    host_link -fuse-ld=$linker -no-pie main.o a.o b.o core.o -o main
    counts_in main
  done
}

@test "a source with one variable and no code links" {
  module lone.o <<< '__device__ int lone;'
  library lone lone.o
  cudasep check liblone.so
}

@test "a forwarder leaves its caller's frame alone" {
  module frame.o -O2 <<< '#include <sys/mman.h>
#include <ucontext.h>
__device__ int variable;
static size_t size;
static void ask() { cudaGetSymbolAddress((void **)&size, variable); }
// The page above the stack, where further arguments would lie, cannot be touched.
int main() {
  char *stack = (char *)mmap(0, 1 << 22, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + (1 << 22) - 4096, 4096, PROT_NONE);
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {stack, 0, (1 << 22) - 4096};
  callee.uc_link = &caller;
  makecontext(&callee, ask, 0);
  return swapcontext(&caller, &callee) || !size;
}'
  host_link frame.o -o frame
  assert_equal "$(RECORDER_ONLY=symbol-address reached ./frame)" frame
}
