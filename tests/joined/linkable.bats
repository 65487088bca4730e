#!/usr/bin/env bats
# cudasep_ptx(), for kernels that are compiled at run time. linkable/user.c links one with the driver. With no
# GPU it only prints the text, which nvlink then links.
# shellcheck disable=SC2030,SC2031 # a test's role is meant for that test alone
load fixture

SOURCES=$ROOT/tests/joined/linkable

compile_sources() {
  CUDASEP_ROLE=joined cudasep-cc -arch="$ARCH" -dc -fPIC "$SOURCES"/{state,functions}.cu || return
  "$NVCC" -arch="$ARCH" -rdc=true -ptx "$SOURCES/kernel.cu" || return
  "$NVCC" -arch="$ARCH" -dc "$SOURCES/kernel.cu" || return
  cc -I"$CUDA_LIB/../include" "$SOURCES/user.c" -ldl -lpthread -o user
}

with_sources() { cp "$(once linkable-fixture compile_sources)"/* .; }

# serves LIBRARY: its text links with the kernel, and has addresses in place of the variables.
serves() {
  recorded ./user "$1" > /dev/null || return
  cp "$RECORDED_OUTPUT" text.ptx
  refute_contains "$(grep -E '^(\.weak )?\.(global|const)' text.ptx; echo end)" gain || return
  "$NVCC" -arch="$ARCH" -dc text.ptx && "$NVCC" -arch="$ARCH" -dlink kernel.o text.o || return
  if have_gpu; then assert_equal "$(./user "$1" kernel.ptx)" "42 1 1049 54 2 2081 | 42 1 1049 54 2 2081"; fi
}

@test "a private library gives its functions, with a shared runtime or a static one" {
  with_sources
  export CUDASEP_ROLE=private
  library whole state.o functions.o
  refute_contains "$(exports libwhole.so)" cudasep_ptx
  library whole state.o functions.o --cudasep-linkable
  serves libwhole.so
  have_gpu || recorder_link_flags
  cudasep-cc -shared --cudasep-linkable state.o functions.o "${RECORDER_LINK_FLAGS[@]}" -o libwhole.so
  if have_gpu; then assert_equal "$(./user libwhole.so kernel.ptx | cut -d '|' -f 1)" "42 1 1049 54 2 2081 "; fi
  assert_contains "$(exports libwhole.so)" cudasep_ptx
}

@test "a joined library's text covers what it takes from another" {
  with_sources
  library state state.o
  library functions functions.o -lstate --cudasep-linkable
  serves libfunctions.so
}

@test "the option holds from a bare -dlink, and past a version script" {
  with_sources
  export CUDASEP_ROLE=private
  echo '{ global: set_gain; read_calls; make_shape; local: *; };' > exports.map
  cudasep-cc -arch="$ARCH" -dlink --cudasep-linkable state.o functions.o -o dlink.o
  cudasep-link g++ -shared state.o functions.o dlink.o -Wl,--version-script=exports.map "${CUDART_SHARED[@]}" -o libwhole.so
  serves libwhole.so
  "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -dlink state.o functions.o -o dlink.o
  cudasep-link --cudasep-linkable g++ -shared state.o functions.o dlink.o "${CUDART_SHARED[@]}" -o libwhole.so
  serves libwhole.so
}

@test "a private library's text covers the state that it imports" {
  export CUDASEP_ROLE=private
  with_sources
  module twice.o <<< '__device__ int bump(int by); extern "C" __device__ int bump_twice() { return bump(2); }'
  module watch.o <<< 'extern __device__ int counter; __global__ void watch(int *p) { *p = counter; } void use() { watch<<<1, 1>>>(0); }'
  library core core.o watch.o
  library twice twice.o -lcore --cudasep-linkable
  recorded ./user libtwice.so > /dev/null
  assert_contains "$(cat "$RECORDED_OUTPUT")" _Z4bumpi
  refute_contains "$(cat "$RECORDED_OUTPUT")" counter
}

@test "a library with no PTX, or with no device code, cannot be linkable" {
  export CUDASEP_ROLE=private
  compile bare.o "$NVCC" -gencode "arch=${ARCH/sm/compute},code=$ARCH" -dc < "$COUNTER/core.cu"
  refused bare.o "has no PTX" -- library bare bare.o --cudasep-linkable
  echo 'int host_only;' | cc -fPIC -x c - -c -o host.o
  refused libhost.so "no relocatable device code" -- library host host.o --cudasep-linkable
}

@test "with no GPU and no recorder, it returns NULL and says why" {
  export CUDA_VISIBLE_DEVICES=''
  with_sources
  library whole state.o functions.o --cudasep-linkable
  run -1 ./user libwhole.so
  assert_contains "$output" "cudasep_ptx() of ./libwhole.so fails: CUDA cannot make a context"
}
