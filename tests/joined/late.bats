#!/usr/bin/env bats
# Libraries that are opened after the first launch, and read the core's state by address. With a GPU, each is
# compared with one program that nvcc links. tests/generated/joined.py tries the ways to launch and to write.
# shellcheck disable=SC2030,SC2031 # a test's role is meant for that test alone
load fixture

CORE='__constant__ int scale = 1;
__device__ int scaled(int value) { return scale * value; }
__global__ void first() {}
extern "C" int run_core() { int seven = 7; first<<<1, 1>>>(); return cudaMemcpyToSymbol(scale, &seven, sizeof seven); }'

PLUGIN="$RESULT"'
__device__ int scaled(int value);
__global__ void multiply(int *result) { *result = scaled(FACTOR); }
EXPORT int run_late() { return RESULT(multiply); }'

core_and_plugin() {
  module scale.o "$@" <<< "$CORE"
  module late.o -DFACTOR=6 "$@" <<< "$PLUGIN"
  library core scale.o "$@"
  library late late.o -lcore "$@"
}

# without_ptx OUT [FLAG...] < SOURCE: as plain nvcc compiles machine code alone.
without_ptx() {
  compile "$1" "$NVCC" -gencode "arch=${ARCH/sm/compute},code=$ARCH" -dc "${@:2}"
}

@test "a late kernel reads the core's constant, and nothing is copied around its launch" {
  core_and_plugin
  gives "0 42 42" "libcore.so LINKED LINKED" ./steps +core core +late late late
  assert_equal "$(recorded ./steps +core core +late late late | grep -c -- -symbol)" 1
}

@test "with -G it does too" {
  core_and_plugin -G
  gives "0 42" "libcore.so LINKED" ./steps +core core +late late
}

@test "cudasep-cc gives a joined source the PTX that this needs" {
  local only_machine_code=(-gencode "arch=${ARCH/sm/compute},code=$ARCH")
  compile scale.o cudasep-cc "${only_machine_code[@]}" -dc <<< "$CORE"
  assert_contains "$(cudasep inspect scale.o)" "${ARCH/sm/compute}"
  compile private.o cudasep-cc --cudasep-role=private "${only_machine_code[@]}" -dc <<< "$CORE"
  refute_contains "$(cudasep inspect private.o)" "${ARCH/sm/compute}"
}

@test "machine code alone cannot read a constant by address: it joins early, and is told why not late" {
  without_ptx scale.o <<< "$CORE"
  without_ptx late.o -DFACTOR=6 <<< "$PLUGIN"
  library core scale.o
  library late late.o -lcore
  assert_equal "$(complaint ./steps +core +late core late)" ""
  run -0 complaint ./steps +core core +late late
  for text in libcore.so liblate.so "the constant scale" "code=compute_NN"; do assert_contains "$output" "$text"; done
}

@test "a private library that imports such code is told at its link" {
  export CUDASEP_ROLE=private
  without_ptx scale.o <<< "$CORE"
  module late.o -DFACTOR=6 <<< "$PLUGIN"
  library core scale.o
  refused libcore.so scale "compiled with PTX" -- library late late.o -lcore
}

@test "machine code alone shares a __device__ variable" {
  without_ptx core.o < "$COUNTER/core.cu"
  three_libraries
  gives "1 11 12" "liba.so LINKED liba.so" ./steps +a a +b b a
}

@test "a plugin that is built again runs its new code, also in the global scope" {
  core_and_plugin
  mkdir first second
  for build in first:6 second:5; do
    printf '%s\n' "$PLUGIN" > late.cu
    cudasep-cc -arch="$ARCH" -dc -fPIC -I"$EXAMPLE" -DFACTOR="${build#*:}" late.cu
    library late late.o -lcore
    mv liblate.so "${build%:*}"
  done
  cc -x c - -ldl -o edit-loop << 'END'
#include <dlfcn.h>
#include <stdio.h>
int call(const char *file, const char *name) {
  void *library = dlopen(file, RTLD_NOW | RTLD_GLOBAL);
  int result = ((int (*)(void))dlsym(library, name))();
  dlclose(library);
  return result;
}
int main(void) {
  call("libcore.so", "run_core");
  printf("%d ", call("first/liblate.so", "run_late"));
  printf("%d\n", call("second/liblate.so", "run_late"));
}
END
  gives "42 35" "libcore.so LINKED LINKED" ./edit-loop
  assert_equal "$(RECORDER_ONLY='link' recorded ./edit-loop | wc -l)" 2
}

SHAPES="$RESULT"'
struct Shape { __device__ virtual int area() = 0; };
extern __device__ Shape *shape;'

@test "an earlier kernel calls a late library's virtual function, or says why it cannot" {
  module shapes.o <<< "$SHAPES"'
__device__ Shape *shape;
__global__ void ask(int *result) { *result = shape ? shape->area() : 0; }
EXPORT int run_core() { return RESULT(ask); }'
  library core shapes.o
  for body in 'printf(" "); return side * side;' '__shared__ int copy[2]; copy[threadIdx.x] = side; __syncthreads(); return *copy;'; do
    module square.o <<< "$SHAPES
__constant__ int side = 5;
struct Square : Shape { __device__ int area() override { $body } };
__global__ void make(int *) { shape = new Square; }
EXPORT int run_late() { return RESULT(make); }"
    library late square.o -lcore
    assert_contains "$(recorded ./steps +core core +late late core)" $'launch LINKED _Z4makePi\nlaunch libcore.so _Z3askPi'
    have_gpu || continue
    run ./steps +core core +late late core
    if [[ $body == printf* ]]; then assert_contains "$output" 25; else assert_contains "$output" "./libcore.so and ./liblate.so"; fi
  done
}

@test "on a GPU: compute-sanitizer finds nothing, also in a private library that imports state" {
  need_gpu
  need compute-sanitizer
  core_and_plugin
  run -0 compute-sanitizer --error-exitcode 1 ./steps +core core +late late
  assert_contains "$output" 42
  export CUDASEP_ROLE=private
  library core core.o
  library a a.o -lcore
  run -0 compute-sanitizer --error-exitcode 1 ./steps +a a a
  assert_contains "$output" "1 2"
}

@test "on a GPU: cuda-gdb stops in a late kernel" {
  need_gpu
  need cuda-gdb
  core_and_plugin -G
  run -0 cuda-gdb -batch -ex 'set breakpoint pending on' -ex 'break multiply' -ex run -ex 'info cuda kernels' \
    --args ./steps +core core +late late
  assert_contains "$output" "Switching focus to CUDA kernel"
  assert_contains "$output" "hit Breakpoint 1"
}
