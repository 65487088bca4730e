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

@test "one that comes later uses the live variable, in an image that is linked then" {
  three_libraries
  gives "1 11 12" "liba.so LINKED liba.so" ./steps +a a +b b a
  assert_equal "$(complaint ./steps +a a +b b a)" ""
}

# bats test_tags=slow
@test "so does one that holds a live module with state" {
  library a a.o core.o
  library b b.o core.o
  gives "1 11 12" "liba.so LINKED liba.so" ./steps +a a +b b a
}

@test "the driver's link is kept for the next run, and a damaged entry costs only time" {
  unset CUDA_CACHE_DISABLE
  three_libraries
  links() { RECORDER_ONLY='link' recorded ./steps +a a +b b | wc -l; }
  assert_equal "$(links) $(links)" "2 0"
  for entry in "$CUDASEP_CACHE"/*; do printf damage | dd of="$entry" bs=1 seek=300 conv=notrunc status=none; done
  assert_equal "$(links) $(links)" "2 0"
  assert_contains "$(cudasep cache --json)" '"entries": 2'
}

# stranger NAME VALUE [SOURCE]: a library that needs no other, with its own version of one template.
stranger() {
  module "$1.o" -DRUN="run_$1" -DVALUE="$2" -DSPACE="$1" <<< "#include \"result.cuh\"
template <class T> __global__ void fill(T *result) { *result = VALUE; }
__device__ int helper() { return VALUE; }
namespace SPACE { ${3-} }
EXPORT int RUN() { return result_of([](int *result) { fill<<<1, 1>>>(result); }); }"
  library "$1" "$1.o"
}

@test "strangers keep their own code and constants, early or late" {
  local table='__constant__ int table[10000]; __global__ void look_up(int *p) { *p = table[*p]; }'
  stranger x 97 "$table"
  stranger y 98 "$table"
  gives "97 98" "libx.so liby.so" ./steps +x +y x y
  gives "97 98" "libx.so liby.so" ./steps +x x +y y
  cudasep check --local steps libx.so liby.so
}

@test "a library uses its stored image although a stranger has brought the same module" {
  stranger x 97
  cp libx.so libcopy.so
  cc -x c - -ldl -o both <<< '#include <dlfcn.h>
int run(const char *file) { return ((int (*)(void))dlsym(dlopen(file, RTLD_NOW), "run_x"))(); }
int main(void) { int first = run("./libx.so"); __builtin_printf("%d %d", first, run("./libcopy.so")); }'
  gives "97 97" "libx.so libx.so" ./both
}

# bats test_tags=slow
@test "a library can be opened while the driver links, or loads a late image, for another thread" {
  unset CUDA_CACHE_DISABLE
  three_libraries
  stranger x 97
  echo '#include <dlfcn.h>
#include <thread>
#include <unistd.h>
int call(const char *file, const char *name) { return ((int (*)())dlsym(dlopen(file, RTLD_NOW), name))(); }
int main() {
  call("liba.so", "run_a");
  std::thread late([] { call("libb.so", "run_b"); });
  usleep(300000);
  call("libx.so", "run_x");
  late.join();
}' | g++ -x c++ - -pthread -ldl -o race
  for _ in linked cached; do
    RECORDER_SLOW_LINKER=1 run -0 reached timeout -s KILL 30 ./race
    assert_contains "$output" LINKED
  done
}

@test "plugins of one core whose code differs under one name share only the variables" {
  library core core.o
  for value in 1 10; do
    module p$value.o -DRUN=run_p$value -DVALUE=$value <<< '#include "result.cuh"
__device__ int bump(int by);
template <class T> __global__ void add(T *result) { *result = bump(VALUE); }
EXPORT int RUN() { return result_of([](int *result) { add<<<1, 1>>>(result); }); }'
    library p$value p$value.o -lcore
  done
  gives "1 11 12" "libp1.so LINKED libp1.so" ./steps +p1 +p10 p1 p10 p1
}

@test "a link that the driver refuses names the libraries and the cause, and stops no other" {
  module big.o <<< '__constant__ int first[10000]; __device__ int look_up(int i) { return first[i]; }'
  module bigger.o <<< '#include "result.cuh"
__constant__ int second[10000];
__device__ int look_up(int);
__global__ void both(int *result) { *result = look_up(*result) + second[*result]; }
EXPORT int run_bigger() { return result_of([](int *result) { both<<<1, 1>>>(result); }); }'
  three_libraries
  unset CUDA_CACHE_DISABLE
  library big big.o
  library bigger bigger.o -lbig
  run -0 complaint ./steps +a a +bigger bigger a
  for text in libbig.so libbigger.so "constant data" __device__; do assert_contains "$output" "$text"; done
  if have_gpu; then assert_equal "$(./steps +a a +bigger bigger a 2> /dev/null)" "1 -1 2"; fi
}

@test "an image is not replaced once other code may have launched from it" {
  three_libraries
  cc -I"$CUDA_LIB/../include" -fPIC -shared -x c - -x none "${CUDART_SHARED[@]}" -o libraw.so << 'END'
#include <cuda_runtime_api.h>
#include <dlfcn.h>
int run_raw(void) {
  int *result, value = -1;
  void *arguments[] = {&result}, *kernel = dlsym(dlopen("./liba.so", RTLD_NOW), "_Z6bump_aPi");
  dim3 one = {1, 1, 1};
  cudaMalloc((void **)&result, sizeof value);
  cudaLaunchKernel(kernel, one, one, arguments, 0, 0);
  cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}
END
  gives "1 11 12" "liba.so LINKED liba.so" ./steps +a +raw raw +b b raw
}

@test "a late library sees what code that is not joined uploads, also if that is opened later still" {
  module table.o <<< '__constant__ int table; extern "C" const void *table_symbol() { return &table; }'
  module late.o <<< '#include "result.cuh"
extern __constant__ int table;
__global__ void read_table(int *result) { *result = table; }
EXPORT int run_late() { return result_of([](int *result) { read_table<<<1, 1>>>(result); }); }'
  library core core.o table.o
  library a a.o -lcore
  library late late.o -lcore
  cc -I"$CUDA_LIB/../include" -fPIC -shared -x c - -x none -L. -lcore "${CUDART_SHARED[@]}" -o libset.so << 'END'
#include <cuda_runtime_api.h>
const void *table_symbol(void);
int run_set(void) { return cudaMemcpyToSymbol(table_symbol(), &(int){7}, sizeof(int), 0, cudaMemcpyHostToDevice); }
END
  gives "1 0 0 7" "liba.so LINKED LINKED" ./steps +a a +late late +set set late
  assert_contains "$(cat "$RECORDED_OUTPUT")" " 0 0 7"
}

@test "a library that stores an image stays loaded" {
  three_libraries
  cudasep-link --cudasep-store-image g++ -shared -x c /dev/null -x none -L. -la "${CUDART_SHARED[@]}" -o libstore.so
  gives 1 libstore.so ./steps +store +a -store a
}

@test "patchelf and strip change nothing, with any linker" {
  need patchelf
  for linker in bfd gold lld mold; do
    command -v ld.$linker > /dev/null || continue
    library core core.o -Xcompiler -fuse-ld=$linker
    library a a.o -lcore -Xcompiler -fuse-ld=$linker
    for name in core a; do
      strip lib$name.so
      patchelf --set-rpath "\$ORIGIN/../$(printf %0500d 0)" lib$name.so
      patchelf --add-needed libm.so.6 lib$name.so
    done
    gives "1 2" "liba.so liba.so" ./steps +a a a
  done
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
  assert_equal "$(./steps +a +set set +b b a)" "0 510 511"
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

@test "a joined library gains no thread-local variables" {
  library core core.o
  refute_contains "$(readelf -lW libcore.so)" TLS
}
