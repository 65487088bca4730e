#!/usr/bin/env bats
# A library repoints its references when it is loaded, where the loader has sent them into a rival.
# shellcheck disable=SC2153,SC2034 # NVCC is set by the helpers, which read ROUTE and LINK_FLAGS
load fixture
load releases

# Both libraries hold common.o: a launcher, a table that points to it, and a thread-local guard. Each library's
# run function uploads its number once, and reads it back through the table and by a direct call.
rivals() {
  module common.o "$@" <<< "$RESULT"'
__constant__ int number;
__global__ void read_number(int *out) { *out = number; }
thread_local bool is_set;
int fetch() { return RESULT(read_number); }
int (*operations[])() = {fetch};
void upload(int value) { cudaMemcpyToSymbol(number, &value, sizeof value); }'
  local name number=0
  for name in a b; do
    number=$((number + 1))
    module $name.o "$@" <<< 'extern thread_local bool is_set; extern int (*operations[])(); int fetch(); void upload(int);
extern "C" int run_'$name'() { if (!is_set) upload('$number'), is_set = true; return 10 * operations[0]() + fetch(); }'
  done
}

both() { for_both library % %.o common.o; }

# are_apart [FLAG...]: in a program that is linked with these, each library uses its own image, as check foresees.
are_apart() {
  g++ main.o -L. -la -lb "$@" -o main
  assert_equal "$(printed)" "11 22 11"
  cudasep check main
}

@test "by every route; with nvcc the second library runs on the first one's image, or on none" {
  rivals
  ROUTE=nvcc both
  g++ main.o -L. -la -lb -o main
  assert_differs "$(printed 2>&1)" "11 22 11"
  for ROUTE in one-step bare-dlink host-link; do both; are_apart; done
}

@test "with each linker, lazily or at once, and with or without RELRO" {
  rivals
  for linker in bfd gold lld mold; do
    command -v ld.$linker > /dev/null || continue
    for binding in lazy now norelro; do
      LINK_FLAGS=("-fuse-ld=$linker" "-Wl,-z,$binding")
      ROUTE=bare-dlink both
      are_apart
    done
  done
  LD_BIND_NOW=1 are_apart
}

# bats test_tags=slow
@test "without a PLT, and with each model of thread-local data" {
  local flags=(-fno-plt -ftls-model=initial-exec -fcf-protection)
  [[ $(uname -m) != x86_64 ]] || flags+=(-mtls-dialect=gnu2)
  for flag in "${flags[@]}"; do
    rivals -O2 -Xcompiler "$flag"
    for ROUTE in bare-dlink host-link; do both; are_apart; done
  done
}

@test "under a version script, and in a program at a fixed position that takes a launcher's address" {
  rivals
  echo 'V1 { global: *; };' > exports.map
  LINK_FLAGS=("-Wl,--version-script=exports.map")
  ROUTE=host-link both
  are_apart
  echo 'int fetch(); void *entry() { return (void *)fetch; }' | g++ -fno-pie -x c++ -c - -o table.o
  are_apart -no-pie table.o
}

@test "after strip and patchelf" {
  need patchelf
  rivals
  ROUTE=one-step both
  are_apart
  for_both strip lib%.so
  for_both patchelf --set-rpath "$CUDA_LIB:/$(printf 'long%.0s' {1..900})" --add-needed libm.so.6 lib%.so
  assert_equal "$(printed)" "11 22 11"
  cudasep check main
}

@test "against a rival from plain nvcc" {
  rivals
  ROUTE=nvcc library a a.o common.o
  ROUTE=one-step library b b.o common.o
  are_apart
}

# bats test_tags=slow
@test "against a rival from the last release, whichever comes first" {
  need_history third
  rivals
  for name in a b; do
    ROUTE=one-step both
    third cudasep-cc -arch="$ARCH" -cudart shared -shared $name.o common.o -o lib$name.so
    g++ main.o -L. -la -lb -o main
    assert_equal "$(printed)" "11 22 11"
  done
}

@test "a rival may be opened later, and closed" {
  rivals
  ROUTE=one-step both
  echo '#include <dlfcn.h>
#include <stdio.h>
static void run(void *library, const char *name) { printf("%d ", ((int (*)(void))dlsym(library, name))()); }
int main(void) {
  void *a = dlopen("liba.so", RTLD_LAZY), *b = dlopen("libb.so", RTLD_LAZY | RTLD_GLOBAL);
  run(a, "run_a"), run(b, "run_b"), dlclose(b), run(a, "run_a");
  run(dlopen("libb.so", RTLD_NOW), "run_b");
}' | cc -x c - -ldl -o main
  assert_equal "$(printed)" "11 22 11 22 "
}

@test "a launcher is the user's, although its name starts as the runtime's do" {
  module common.o <<< '__device__ int own(); __global__ void fetch() { own(); } extern "C" void cudaFetchValue() { fetch<<<1, 1>>>(); }'
  for name in a b; do
    module $name.o <<< '__device__ int own() { return 1; } extern "C" void cudaFetchValue(); extern "C" int run_'$name'() { cudaFetchValue(); return 0; }'
  done
  ROUTE=one-step both
  g++ main.o -L. -la -lb -o main
  assert_equal "$(reached ./main)" "liba.so libb.so liba.so"
}

@test "a global in common code holds the address of each library's own variable" {
  module common.o <<< "$RESULT"'
__device__ int number;
__global__ void read_number(int *out) { *out = number; }
void *address;
void locate() { cudaGetSymbolAddress(&address, number); }
int fetch() { return RESULT(read_number); }'
  local name number=0
  for name in a b; do
    number=$((number + 1))
    g++ -fPIC -I"$CUDA_LIB/../include" -x c++ -c - -o $name.o <<< '#include <cuda_runtime_api.h>
extern void *address; void locate(); int fetch();
static int located = (locate(), 0);
extern "C" int run_'$name'() { int value = '$number'; cudaMemcpy(address, &value, 4, cudaMemcpyHostToDevice); return 11 * fetch(); }'
  done
  for ROUTE in one-step bare-dlink; do both; are_apart; done
}

@test "a header-only variable is one for the process where all its users run on one image" {
  local table="$RESULT"'
template <class T> __constant__ T table;
template <class T> __global__ void read_table(int *out) { *out = table<T>; }'
  module a.o -device-entity-has-hidden-visibility=false <<< "$table"'
extern "C" int run_a() { int value = 7; return cudaMemcpyToSymbol(table<int>, &value, sizeof value); }' || skip "needs CUDA 12.8"
  module b.o -device-entity-has-hidden-visibility=false <<< "$table"'
extern "C" int run_b() { return RESULT(read_table<int>); }'
  for ROUTE in nvcc one-step; do
    for_both library % %.o
    cudasep-link g++ main.o -L. -la -lb -o main
    assert_equal "$(printed)" "0 7 0"
  done
  cudasep check main
}
