#!/usr/bin/env bats
# Builds in which one device link serves objects of several files. Those that work with nvcc go on working.
load fixture

deferring_libraries() {
  for name in a b common; do "$@" -shared $name.o "${CUDART_SHARED[@]}" -o lib$name.so; done
  rm libcommon.a
}

link_main() { "$@" -L. -Wl,--no-as-needed -la -lb -lcommon "${CUDART_SHARED[@]}" -o main; }

@test "the program does the device link for its libraries" {
  deferring_libraries g++
  for compiler in "$NVCC" cudasep-cc; do
    "$compiler" -arch="$ARCH" -dlink a.o b.o common.o -o all.dlink.o
    link_main cudasep-link g++ main.o all.dlink.o
    launches_from main main
  done
}

@test "so it does with a bare -dlink that names the libraries" {
  deferring_libraries g++
  cudasep-cc -dlink a.o b.o common.o -L. -la -lb -lcommon -o all.dlink.o
  link_main g++ main.o all.dlink.o
  launches_from main main
}

@test "one that does not fails at link time, and --cudasep-bind=none is the other switch" {
  deferring_libraries g++
  cudasep-cc -dlink a.o b.o common.o -o all.dlink.o
  run ! link_main g++ main.o all.dlink.o
  assert_contains "$output" __fatbinwrap
  cudasep-cc --cudasep-bind=none -dlink a.o b.o common.o -o all.dlink.o
  link_main g++ main.o all.dlink.o
  launches_from main main
}

@test "a program with no device link gets one for the libraries that deferred theirs" {
  deferring_libraries cudasep-link --cudasep-role=deferred g++
  run ! link_main g++ main.o
  assert_contains "$output" __cudaRegisterLinkedBinary
  link_main cudasep-link g++ main.o
  launches_from main main
}

@test "-nodlink defers too, and another library can hold the device link" {
  for name in a b common; do cudasep-cc -nodlink -cudart shared -shared $name.o -o lib$name.so; done
  cudasep-cc -dlink a.o b.o common.o -o all.dlink.o
  cudasep-link g++ -shared all.dlink.o -L. -la -lb -lcommon "${CUDART_SHARED[@]}" -o libfinal.so
  link_main cudasep-link g++ main.o -Wl,--no-as-needed -lfinal
  launches_from libfinal.so libfinal.so
}

@test "a program takes over all the modules of a library that nvcc linked" {
  "$NVCC" -arch="$ARCH" -cudart shared -shared a.o common.o -o liba.so
  "$NVCC" -arch="$ARCH" -dlink a.o b.o common.o -o all.dlink.o
  for linker in g++ "cudasep-link g++"; do
    $linker main.o b.o all.dlink.o -L. -la "${CUDART_SHARED[@]}" -o main
    launches_from main main
  done
}

@test "a dependent's device link borrows a module from a library" {
  cudasep-cc -cudart shared -shared a.o common.o -o liba.so
  for compiler in cudasep-cc "$NVCC"; do
    "$compiler" -arch="$ARCH" -dlink -Xcompiler -fPIC b.o common.o -o b.dlink.o
    cudasep-link g++ -shared b.o b.dlink.o -L. -la "${CUDART_SHARED[@]}" -o libb.so
    both_work
  done
}

@test "a module with device variables cannot be borrowed without its object" {
  module common.o <<< '__constant__ int offset = 123; __device__ int add_offset(int value) { return value + offset; }'
  cudasep-cc -shared a.o common.o -o liba.so
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC b.o common.o -o b.dlink.o
  refused liba.so "device variable offset" "add that object" -- cudasep-link g++ -shared b.o b.dlink.o -L. -la -o libb.so
}

@test "a program's link warns of a fault among its libraries" {
  shared "$NVCC" common.o
  run -0 cudasep-link g++ main.o -L. -la -lb -o main
  assert_contains "$output" "warning"
  assert_contains "$output" libb.so
  shared cudasep-cc common.o
  run -0 cudasep-link g++ main.o -L. -la -lb -o main
  assert_equal "$output" ""
}

@test "a library holds the device link for others, made from their archives, by a bare -dlink too" {
  deferring_libraries g++
  ar rcs parts.a a.o b.o common.o
  for compiler in "$NVCC" cudasep-cc; do
    "$compiler" -arch="$ARCH" -dlink -Xcompiler -fPIC parts.a -o final.dlink.o
    for linker in g++ "cudasep-link g++"; do
      $linker -shared final.dlink.o -L. -Wl,--no-as-needed -la -lb -lcommon "${CUDART_SHARED[@]}" -o libfinal.so
      # shellcheck disable=SC2086 # one word or two
      link_main $linker main.o -Wl,--no-as-needed -lfinal
      launches_from libfinal.so libfinal.so
    done
  done
}

@test "a dependent's device link takes an archive of device sections alone" {
  cudasep-cc -cudart shared -shared a.o common.o -o liba.so
  objcopy -j '.nv*' -j '__nv*' common.o device.o
  ar rcs libdevice.a device.o
  cudasep-cc -dlink b.o -L. -ldevice -o b.dlink.o
  for linker in g++ "cudasep-link g++"; do
    $linker -shared b.o b.dlink.o -L. -la "${CUDART_SHARED[@]}" -o libb.so
    both_work
  done
}

@test "a program whose device link holds all of a library's modules takes the library over" {
  module core.o <<< '__device__ int world; void upload(int value) { cudaMemcpyToSymbol(world, &value, sizeof value); }'
  module app.o <<< 'extern __device__ int world; void build_world(); __global__ void look(int *out) { *out = world; }
int main() { build_world(); look<<<1, 1>>>(0); }'
  echo 'void upload(int); void build_world() { upload(77); }' | g++ -fPIC -x c++ -c - -o manager.o
  ar rcs core.a core.o
  for compiler in "$NVCC" cudasep-cc; do
    linker=(g++)
    [[ $compiler == "$NVCC" ]] || linker=(cudasep-link g++)
    "$compiler" -arch="$ARCH" -dlink -Xcompiler -fPIC core.o -o core.dlink.o
    "${linker[@]}" -shared manager.o core.o core.dlink.o "${CUDART_SHARED[@]}" -o libcore.so
    "$compiler" -arch="$ARCH" -dlink app.o core.a -o app.dlink.o
    "${linker[@]}" app.o app.dlink.o -L. -lcore core.a "${CUDART_SHARED[@]}" -o main
    assert_equal "$(reached ./main)" "main main"
    cudasep check main
  done
}

@test "a program at a fixed position launches a library's kernel by its address" {
  module kernel.o <<< '__attribute__((visibility("default"))) __global__ void exported() {}'
  g++ -fno-pie -I"$CUDA_LIB/../include" -x c++ -c - -o host.o <<< '#include <cuda_runtime_api.h>
void exported(); int main() { return cudaLaunchKernel((void *)exported, dim3(1), dim3(1), 0, 0, 0); }'
  "$NVCC" -arch="$ARCH" -cudart shared -shared kernel.o -o libkernel.so
  g++ -no-pie host.o -L. -lkernel "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" libkernel.so
  cudasep-cc -cudart shared -shared kernel.o -o libkernel.so
  cudasep-link g++ -no-pie host.o -L. -lkernel "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" libkernel.so
  cudasep check main
  g++ -no-pie host.o -L. -lkernel "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" libkernel.so
  cudasep check main
}

@test "a plugin gets the device link for the libraries under it that deferred theirs" {
  cudasep-link --cudasep-role=deferred g++ -shared a.o common.o "${CUDART_SHARED[@]}" -o liba.so
  echo 'int run_a(void); int run_plugin(void) { return run_a(); }' | cc -fPIC -x c -c - -o plugin.o
  cc "$ROOT/tests/joined/counter/steps.c" -ldl -lpthread -o steps
  g++ -shared plugin.o -L. -la -o libplugin.so
  run ! ./steps +plugin
  assert_contains "$output" __cudaRegisterLinkedBinary
  cudasep-link g++ -shared plugin.o -L. -la -o libplugin.so
  assert_equal "$(reached ./steps +plugin plugin)" libplugin.so
  # A second plugin, with kernels of its own, comes too late to serve the library.
  module own.o <<< '__global__ void own() {} extern "C" int run_a(); extern "C" int run_second() { own<<<1, 1>>>(); return run_a(); }'
  cudasep-link g++ -shared own.o -L. -la -o libsecond.so
  assert_equal "$(reached ./steps +plugin +second second)" "libsecond.so libplugin.so"
}

@test "a program that names no runtime gets one with that device link, unless a library's is static" {
  deferring_libraries cudasep-link --cudasep-role=deferred g++
  cudasep-link g++ main.o -L. -Wl,--no-as-needed -la -lb -lcommon -o main
  launches_from main main
  g++ -shared a.o "${CUDART_STATIC[@]}" -o liba.so
  refused liba.so "static CUDA runtime" -- cudasep-link g++ main.o -L. -la -lb -lcommon -o other
}
