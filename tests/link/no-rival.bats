#!/usr/bin/env bats
# Builds that nvcc gets right. Each is made by nvcc and by cudasep's routes, and must print the same.
# shellcheck disable=SC2153,SC2317 # NVCC is set by the helpers, and as_with_nvcc calls the functions
load fixture

# as_with_nvcc TEXT BUILD: with each way to link a library, the function BUILD says nothing, and leaves a
# ./main that prints TEXT. It calls `library NAME INPUT...`.
as_with_nvcc() {
  for ROUTE in nvcc one-step bare-dlink host-link; do
    echo "by $ROUTE"
    "$2" 2> messages
    assert_equal "$(< messages)/$(printed)" "/$1"
    cudasep check main
  done
}

program() {
  local linker=(cudasep-link g++)
  [[ $ROUTE != nvcc ]] || linker=(g++)
  "${linker[@]}" -std=c++17 -L. "$@" "${CUDART_SHARED[@]}" -o main
}

@test "a library and its program have one copy of a singleton whose constructor uploads" {
  echo 'void upload_defaults(); int scaled();
struct Context { int scale = 1; Context() { upload_defaults(); } };
inline Context &context() { static Context only; return only; }' > context.h
  module lib.o -include context.h <<< "$RESULT"'
__constant__ int base;
__global__ void read_base(int *out) { *out = base; }
void upload_defaults() { int value = 6; cudaMemcpyToSymbol(base, &value, sizeof value); }
int scaled() { return context().scale * RESULT(read_base); }'
  echo 'int main() { context().scale = 7; __builtin_printf("%d", scaled()); }' > main.cpp
  build() { library a lib.o; program -include context.h main.cpp -la; }
  as_with_nvcc 42 build
}

@test "an upload to a header's static variable stays in its source, in one library or in two" {
  local -A initial=([a]=2 [b]=1) # with equal ones, nvlink 13.0 loses the second under nvcc
  for name in a b; do
    module $name.o <<< "$RESULT"'
static __constant__ int gain = '"${initial[$name]}"';
static __global__ void read_gain(int *out) { *out = gain; }
int run_'$name'(int value) { if (value) cudaMemcpyToSymbol(gain, &value, sizeof value); return RESULT(read_gain); }'
  done
  echo 'int run_a(int), run_b(int); int main() { int a = run_a(7); __builtin_printf("%d %d", a, run_b(0)); }' > main.cpp
  local default=0 # the recorder knows no initial values
  if have_gpu; then default=1; fi
  in_one() { library a a.o b.o; program main.cpp -la; }
  as_with_nvcc "7 $default" in_one
  in_two() { library a a.o; library b b.o; program main.cpp -la -lb; }
  as_with_nvcc "7 $default" in_two
}

@test "two unrelated libraries share a switch that guards work on their images" {
  for name in a b; do
    module $name.o <<< "$RESULT"'
extern bool trace_next;
static __device__ int tracing;
namespace '$name' { __global__ void fill_tracing(int on) { tracing = on; } __global__ void read_tracing(int *out) { *out = tracing; } }
int run_'$name'() { using namespace '$name'; if (trace_next) fill_tracing<<<1, 1>>>(1), trace_next = false; return RESULT(read_tracing); }'
  done
  echo 'bool trace_next;' | g++ -shared -fPIC -x c++ - -o liblog.so
  echo 'extern bool trace_next; int run_a(), run_b();
int main() { trace_next = true; int a = run_a(); __builtin_printf("%d %d", a, run_b()); }' > main.cpp
  build() { library a a.o; library b b.o; program main.cpp -la -lb -llog; }
  as_with_nvcc "1 0" build
}

@test "an extended lambda in an inline function of two libraries keeps its host side" {
  for name in a b; do
    module $name.o -O2 --extended-lambda <<< '#include <functional>
template <class F> __global__ void on_device(F f) { f(1); }
int on_host(const std::function<int(int)> &);
inline __attribute__((noinline)) int both(int n) {
  auto add = [=] __host__ __device__(int x) { return x + n; };
  on_device<<<1, 1>>>(add);
  return on_host(add);
}
__device__ int helper_'$name'(int x) { return x; }
int run_'$name'(int n) { return both(n); }'
  done
  echo '#include <functional>
int run_a(int), run_b(int); int on_host(const std::function<int(int)> &f) { return f(2); }
int main() { int b = run_b(5); __builtin_printf("%d %d", b, run_a(3)); }' > main.cpp
  build() { library a a.o; library b b.o; program main.cpp -la -lb; }
  as_with_nvcc "7 5" build
}

@test "a program overrides a launcher, also one that its library calls" {
  echo 'extern "C" int run_a() { return 5; } extern "C" int relay(); int main() { __builtin_printf("%d", relay()); }' > main.cpp
  echo 'int run_a(void); int relay(void) { return run_a(); }' | cc -fPIC -x c -c - -o relay.o
  build() { library a a.o relay.o common.o; program main.cpp -la; }
  as_with_nvcc 5 build
}

@test "the image is nvcc's, with a kernel that no source names, whether or not a host object is linked" {
  module kernels.o -device-entity-has-hidden-visibility=false <<< '__global__ void unnamed() {}
__global__ void named() {} void launch() { named<<<1, 1>>>(); }' || skip "needs CUDA 12.8"
  echo 'int version() { return 1; }' | g++ -fPIC -x c++ -c - -o version.o
  local images=() objects
  for objects in "kernels.o" "kernels.o version.o"; do
    # shellcheck disable=SC2086 # several names
    for ROUTE in nvcc one-step bare-dlink; do library a $objects; images+=("$(image_of liba.so)"); done
  done
  assert_equal "${images[*]}" "$(printf '%s\n' "${images[0]}"{,,} "${images[3]}"{,,} | paste -sd ' ')"
  assert_differs "${images[0]}" "${images[3]}"
}

@test "equal constants in two sources survive nvlink's dropping of unused code" {
  compile one.o "$NVCC" -arch="$ARCH" -dc -w <<< 'static __constant__ int spare[4] = {7};
void upload() { int value = 7; cudaMemcpyToSymbol(spare, &value, sizeof value); }
__global__ void unused() {}'
  compile two.o "$NVCC" -arch="$ARCH" -dc <<< "$RESULT"'
static __constant__ int table[5000] = {7};
__global__ void read_table(int *out) { *out = table[0]; }
int first() { return RESULT(read_table); }'
  compile three.o "$NVCC" -arch="$ARCH" -dc <<< "$RESULT"'
__constant__ int gain[4] = {7};
__global__ void read_gain(int *out) { *out = gain[0]; }
int main() { printf("%d", RESULT(read_gain)); }'
  # gain_lies_in_bank COMPILER
  gain_lies_in_bank() {
    "$1" -arch="$ARCH" -dlink -cubin one.o two.o three.o -o image.cubin
    local size offset
    size=$(readelf -SW image.cubin 2> /dev/null | sed -n 's/.* \.nv\.constant3 *[^ ]* *[^ ]* [^ ]* \([^ ]*\) .*/\1/p')
    offset=$(readelf -sW image.cubin 2> /dev/null | awk '$NF == "gain" { print $2 }')
    ((0x$offset + 16 <= 0x$size))
  }
  if gain_lies_in_bank "$NVCC"; then skip "this toolkit's nvlink has no such fault"; fi
  gain_lies_in_bank cudasep-cc
  cudasep-cc -arch="$ARCH" one.o two.o three.o -o main
  if have_gpu; then assert_equal "$(./main)" 7; fi
}

@test "host objects for -flto keep their own options" {
  echo 'extern "C" int run_a(); int peek(int *p, int i) { if (i < 0) run_a(); return p[i]; }' |
    g++ -O1 -fPIC -flto -fsanitize=address -x c++ -c - -o host.o
  cudasep-link g++ -O1 -flto -fsanitize=address -shared host.o a.o common.o "${CUDART_SHARED[@]}" -o liba.so
  assert_contains "$(nm -D liba.so)" __asan_report_load4
}
