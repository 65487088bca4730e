#!/usr/bin/env bats
# Joined libraries that are opened with dlopen, each in a scope of its own. counter/steps.c is the host.
load fixture

@test "plugins that are opened before the first use join" {
  three_libraries
  gives "1 11 12" "liba.so liba.so liba.so" ./steps +a +b a b a
  cudasep check --local steps liba.so libb.so
}

@test "a plugin may supply what an earlier one lacks" {
  library core core.o
  library a a.o
  gives "1 2" "liba.so liba.so" ./steps +a +core a a
  assert_equal "$(complaint ./steps +a +core a)" ""
}

@test "one that comes later and needs live state fails with one line, and the state is kept" {
  three_libraries
  gives "1 -1 2" "liba.so UNREGISTERED liba.so" ./steps +a a +b b a
  run -0 complaint ./steps +a a +b b a
  assert_equal "${#lines[@]}" 1
  for text in libb.so libcore.so "bump(int)" "before the first launch"; do assert_contains "$output" "$text"; done
}

@test "so does one that holds a live module with state" {
  library a a.o core.o
  library b b.o core.o
  gives "1 -1 2" "liba.so UNREGISTERED liba.so" ./steps +a a +b b a
  assert_contains "$(complaint ./steps +a a +b)" "the module of core_cu"
}

@test "one that needs only stateless code gets an image of its own" {
  three_libraries
  module late.o <<< '#include "result.cuh"
__device__ int twice(int value);
__global__ void doubled(int *result) { *result = twice(4); }
EXPORT int run_late() { return result_of([](int *result) { doubled<<<1, 1>>>(result); }); }'
  library late late.o -lcore
  gives "1 8 2" "liba.so liblate.so liba.so" ./steps +a a +late late a
  assert_equal "$(complaint ./steps +a a +late late)" ""
}

@test "closing and opening again keeps the state" {
  three_libraries
  gives "10 11 21 22" "liba.so liba.so liba.so liba.so" ./steps +a +b -a b +a a -b -a +b b +a a
}

@test "threads may load at once, and a child may be the first to use" {
  three_libraries
  for _ in 1 2 3 4 5; do
    run -0 reached ./steps '&a' '&b' '&core' '&a' wait a b a
    [[ $output =~ ^(lib[a-z]+.so)\  ]]
    assert_equal "$output" "${BASH_REMATCH[1]} ${BASH_REMATCH[1]} ${BASH_REMATCH[1]}"
  done
  if have_gpu; then assert_equal "$(./steps '&a' '&b' '&core' wait a b a)" "1 11 12"; fi
  gives "1 11 12" "liba.so liba.so liba.so" ./steps +a fork +b a b a
}

@test "on a GPU: a use by code that is not joined counts too" {
  need_gpu
  three_libraries
  g++ -I"$CUDA_LIB/../include" -fPIC -shared -x c++ - -x none -L. -lcore "${CUDART_SHARED[@]}" -o libset.so << 'END'
#include <cuda_runtime_api.h>
extern int counter;
extern "C" int run_set() { int value = 500; return cudaMemcpyToSymbol(&counter, &value, sizeof value); }
END
  assert_equal "$(./steps +a +set set +b a 2> /dev/null)" "0 501"
}

@test "virtual calls, constants, managed memory, pointers both ways and child launches cross libraries" {
  local name
  for name in shapes user; do compile_once $name.o cudasep-cc -arch="$ARCH" -dc -fPIC "$COUNTER/../$name.cu"; done
  library shapes shapes.o
  library user user.o -lshapes
  gives 0 "libuser.so libuser.so" ./steps +user user
  library user user.o -lshapes --cudasep-store-image
  gives 0 "libuser.so libuser.so" ./steps +user user
}
