#!/usr/bin/env bats
# The last release bound symbols at link time. Where that may go against the source's intent, the first link that sees
# both sides stops, and check reports a fault. Linking the library again cures it.
load ../link/fixture
load ../link/releases

# stopped ID SYMBOL LINK-ARGUMENT...: the program's link is refused, and check has that fault in a plain one.
stopped() {
  refused "[$1]" "$2" -- cudasep-link g++ "${@:3}" "${CUDART_SHARED[@]}" -o main
  g++ "${@:3}" "${CUDART_SHARED[@]}" -o plain
  run -1 cudasep check plain
  assert_contains "$output" "[$1]"
  assert_contains "$output" "$2"
}

silent() {
  run -0 cudasep-link g++ "$@" "${CUDART_SHARED[@]}" -o main
  assert_equal "$output" ""
  cudasep check main
}

# bats test_tags=slow
@test "an override of a bound function wins as with nvcc, or else stops the link" {
  need_history third
  echo 'extern "C" int run_a() { return 5; } extern "C" int relay(); int main() { return relay(); }' | g++ -x c++ -c - -o mock.o
  echo 'int run_a(void); int relay(void) { return run_a(); }' | cc -fPIC -x c -c - -o relay.o
  third cudasep-cc -cudart shared -shared a.o relay.o common.o -o liba.so
  silent mock.o -L. -la
  run -5 ./main
  third cudasep-cc -dlink a.o relay.o common.o -o a.dlink.o
  g++ -shared a.o relay.o common.o a.dlink.o "${CUDART_SHARED[@]}" -o liba.so
  stopped ignored-override run_a mock.o -L. -la
  ROUTE=bare-dlink library a a.o relay.o common.o
  silent mock.o -L. -la
  run -5 ./main
  cudasep-cc --cudasep-own=run_a -cudart shared -shared a.o relay.o common.o -o liba.so
  silent mock.o -L. -la
  assert_equal "$(reached ./main || true)" liba.so
}

# bats test_tags=slow
@test "a guard that host code elsewhere also has is reported as split" {
  need_history third
  local flag='inline bool &ready() { static bool flag; return flag; }'
  module guarded.o <<< "$flag"'
__device__ int state;
void set_up() { int one = 1; if (!ready()) cudaMemcpyToSymbol(state, &one, sizeof one); ready() = true; }'
  echo "$flag void set_up(); int main() { set_up(); return ready(); }" | g++ -x c++ -c - -o asks.o
  third cudasep-cc -cudart shared -shared guarded.o -o liba.so
  stopped split-singleton "ready()::flag" asks.o -L. -la
  cudasep-cc -cudart shared -shared guarded.o -o liba.so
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
