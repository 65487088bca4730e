#!/usr/bin/env bats
# Where the source's intent cannot be known, the first link that sees both sides warns, and check reports a
# fault. Each switch then gives its meaning.
load ../link/fixture

# told ID SYMBOL LINK-ARGUMENT...: the program's link warns, and check has that fault.
told() {
  run -0 cudasep-link g++ "${@:3}" "${CUDART_SHARED[@]}" -o main
  assert_contains "$output" "warning"
  assert_contains "$output" "$2"
  run -1 cudasep check main
  assert_contains "$output" "[$1]"
  assert_contains "$output" "$2"
}

silent() {
  run -0 cudasep-link g++ "$@" "${CUDART_SHARED[@]}" -o main
  assert_equal "$output" ""
  cudasep check main
}

@test "a framework that only one library starts leaves the other's variable unset" {
  module common.o <<< '__constant__ int offset; __device__ int add_offset(int value) { return value + offset; }
void start() { int value = 123; cudaMemcpyToSymbol(offset, &value, sizeof value); }'
  for name in a b; do
    echo "void start(); void start_$name() { start(); }" | g++ -fPIC -x c++ -c - -o start_$name.o
  done
  echo '{ global: run_?; *start_?v; local: *; };' > exports.map
  cudasep-cc -cudart shared -shared a.o start_a.o common.o -Wl,--version-script=exports.map -o liba.so
  cudasep-cc -cudart shared -shared b.o common.o -Wl,--version-script=exports.map -o libb.so
  told unset-variable offset main.o -L. -la -lb
  assert_contains "$output" CUDASEP_ROLE=joined
  cudasep-cc -cudart shared -shared b.o start_b.o common.o -Wl,--version-script=exports.map -o libb.so
  silent main.o -L. -la -lb
}

@test "an override of a bound function is reported, and each switch settles it" {
  echo 'extern "C" int run_a() { return 5; } extern "C" int relay(); int main() { return relay(); }' | g++ -x c++ -c - -o mock.o
  echo 'int run_a(void); int relay(void) { return run_a(); }' | cc -fPIC -x c -c - -o relay.o
  cudasep-cc -cudart shared -shared a.o relay.o common.o -o liba.so
  told ignored-override run_a mock.o -L. -la
  assert_contains "$output" --cudasep-share
  cudasep-cc --cudasep-share=run_a -cudart shared -shared a.o relay.o common.o -o liba.so
  silent mock.o -L. -la
  run -5 ./main
  cudasep-cc --cudasep-own=run_a -cudart shared -shared a.o relay.o common.o -o liba.so
  silent mock.o -L. -la
  assert_equal "$(reached ./main || true)" liba.so
}

@test "a guard that host code elsewhere also has is reported as split" {
  local flag='inline bool &ready() { static bool flag; return flag; }'
  module guarded.o <<< "$flag"'
__device__ int state;
void set_up() { int one = 1; if (!ready()) cudaMemcpyToSymbol(state, &one, sizeof one); ready() = true; }'
  echo "$flag void set_up(); int main() { set_up(); return ready(); }" | g++ -x c++ -c - -o asks.o
  cudasep-cc -cudart shared -shared guarded.o -o liba.so
  told split-singleton "ready()::flag" asks.o -L. -la
  cudasep-cc --cudasep-share=ready -cudart shared -shared guarded.o -o liba.so
  silent asks.o -L. -la
  run -1 recorded ./main
}

@test "an object compiled without -dc does not hide a stale device link" {
  compile whole.o "$NVCC" -arch="$ARCH" -c <<< '__global__ void whole() {} void run_whole() { whole<<<1, 1>>>(); }'
  echo '__global__ void edited(int *out) { *out = VALUE; } void run() { edited<<<1, 1>>>(0); }' > edited.cu
  "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -DVALUE=1 -dc edited.cu
  "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -dlink edited.o -o old.o
  "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -DVALUE=2 -dc edited.cu
  g++ -shared edited.o old.o whole.o "${CUDART_SHARED[@]}" -o liba.so
  run -1 cudasep check liba.so
  assert_contains "$output" "[stale-device-link]"
  refute_contains "$(cudasep inspect whole.o)" __NV_MODULE_ID
}
