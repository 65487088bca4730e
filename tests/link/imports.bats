#!/usr/bin/env bats
# A kernel calls a device function that lives in a shared library, with no setting.
load fixture

library_of_common() {
  rm -f libcommon.a
  "$@" -arch="$ARCH" -cudart shared -shared common.o -o libcommon.so
}

@test "a stateless function is copied from a library, which may be nvcc's and stripped" {
  library_of_common "$NVCC"
  strip libcommon.so
  cured "Undefined reference" -L. -lcommon
  assert_contains "$(readelf -d liba.so)" libcommon.so
  cudasep check main
  host_linked cudasep-link g++ %.o -L. -lcommon
  both_work
  for_both cudasep-cc -dlink %.o -L. -lcommon -o %.dlink.o
  host_linked g++ %.o %.dlink.o
  both_work
}

@test "it is found in a library that one on the line needs" {
  library_of_common cudasep-cc
  cc -shared -x c /dev/null -L. -Wl,--no-as-needed -lcommon -o libmiddle.so
  cured "Undefined reference" -L. -lmiddle
}

@test "a const table comes along" {
  module common.o <<< '__device__ const int offsets[] = {123, 123};
__device__ int add_offset(int value) { return value + offsets[value & 1]; }'
  library_of_common cudasep-cc
  cured "Undefined reference" -L. -lcommon
}

@test "code with state uses its library's variables, by each route and from a joined library too" {
  module core.o <<< '#include "result.cuh"
static __device__ int calls;
__device__ int next() { static int step; return calls += ++step; }
__global__ void bump_calls(int *result) { *result = next(); }
EXPORT int run_b() { return result_of([](int *result) { bump_calls<<<1, 1>>>(result); }); }'
  module a.o <<< '#include "result.cuh"
__device__ int next();
namespace a { __global__ void bump_calls(int *result) { *result = next(); } }
EXPORT int run_a() { return result_of([](int *result) { a::bump_calls<<<1, 1>>>(result); }); }'
  counts() {
    g++ main.o -L. -la -lb -o main
    assert_equal "$(RECORDER_ONLY=launch reached ./main) $(< "$RECORDED_OUTPUT")" "LINKED libb.so LINKED 1 2 3"
    if have_gpu; then assert_equal "$(./main)" "1 3 6"; fi
    cudasep check main
  }
  for name in private joined; do
    cudasep-cc --cudasep-role=$name -cudart shared -shared core.o -o libb.so
    run ! "$NVCC" -arch="$ARCH" -cudart shared -shared a.o -L. -lb -o liba.so
    cudasep-cc -cudart shared -shared a.o -L. -lb -o liba.so
    counts
    cudasep-cc -dlink a.o -L. -lb -o a.dlink.o
    g++ -shared a.o a.dlink.o -L. -Wl,--no-as-needed -lb "${CUDART_SHARED[@]}" -o liba.so
    counts
  done
}

@test "state that cannot be shared, and indirect calls, are refused with the name and the cure" {
  module common.o <<< '__device__ int calls; __device__ int add_offset(int value) { return value + ++calls; }'
  library_of_common cudasep-cc
  refused "add_offset(int)" libcommon.so "device variable calls" "-cudart shared" CUDASEP_ROLE=joined -- \
    cudasep-cc -shared a.o -L. -lcommon -o liba.so
  library_of_common "$NVCC"
  refused "device variable calls" "linked by this release" -- cudasep-cc -cudart shared -shared a.o -L. -lcommon -o liba.so
  module common.o <<< '__device__ int add_offset(int value) { return reinterpret_cast<int (*)()>(long(value))(); }'
  library_of_common cudasep-cc
  refused "indirect call" CUDASEP_ROLE=joined -- cudasep-link g++ -shared a.o -L. -lcommon -o liba.so
}

@test "check reports a copy that is older than the library, and a new link mends it" {
  library_of_common cudasep-cc
  shared cudasep-cc -L. -lcommon
  both_work
  module common.o <<< '__device__ int add_offset(int value) { return value + 124; }'
  library_of_common cudasep-cc
  run -1 cudasep check main
  assert_contains "$output" "[stale-import]"
  shared cudasep-cc -L. -lcommon
  cudasep check main
}

@test "on a GPU: a kernel in a graph sees later uploads of the library's constant, or the call is refused" {
  need_gpu
  module core.o <<< '__constant__ int scale;
__device__ int scaled(int value) { return scale * value; }
__global__ void other(int *) {}
void set_scale(int value) { cudaMemcpyToSymbol(scale, &value, sizeof value); }
int *scale_address() { void *address; cudaGetSymbolAddress(&address, scale); return (int *)address; }
extern "C" void *other_kernel() { return (void *)other; }'
  module graphs.o < "$BATS_TEST_DIRNAME/graph_nodes.cu"
  cc -c -x c - -o run.o <<< '#include <stdio.h>
void run_graphs(void), *other_kernel(void); int change_kernel(void *);
int main(void) { run_graphs(); printf("%d", change_kernel(other_kernel())); }'
  "$NVCC" -arch="$ARCH" -cudart shared run.o graphs.o core.o -o one
  assert_equal "$(./one)" "2 3 4 5 0"
  cudasep-cc -cudart shared -shared core.o -o libcore.so
  run ! "$NVCC" -arch="$ARCH" -cudart shared -shared graphs.o -L. -lcore -o libgraphs.so
  cudasep-cc -cudart shared -shared graphs.o -L. -lcore -o libgraphs.so
  g++ run.o -L. -lgraphs -lcore -o main
  assert_equal "$(./main 2> errors)" "2 3 4 5 801"
  assert_contains "$(< errors)" "add a new node"
}
