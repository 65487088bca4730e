#!/usr/bin/env bats
# A program's host code for -flto cannot be read as it is, and yet the link depends on what it does.
load fixture

# for_lto COMPILER OUT FLAG... < SOURCE
for_lto() { "$1" -O2 -flto -I"$CUDA_LIB/../include" "${@:3}" -x c++ -c - -o "$2"; }

library_with_overridable_function() {
  module core.o <<< '__global__ void work() {} int step() { work<<<1, 1>>>(); return 1; } int run() { return step(); }'
  "$1" -arch="$ARCH" -cudart shared -shared core.o -o libcore.so
}

@test "its override of a library's function wins, from an object or from an archive" {
  for_lto g++ user.o <<< 'int run(), step(); int main() { return run(); }'
  for_lto g++ mock.o <<< 'int step() { return 60; } void mock() {}'
  for_lto g++ puller.o <<< 'void mock(); int run(); int main() { mock(); return run(); }'
  gcc-ar rcs libmock.a mock.o
  for compiler in "$NVCC" cudasep-cc; do
    linker=(g++)
    [[ $compiler == "$NVCC" ]] || linker=(cudasep-link g++)
    library_with_overridable_function "$compiler"
    "${linker[@]}" user.o mock.o -L. -lcore -o main
    run -60 ./main
    "${linker[@]}" puller.o libmock.a -L. -lcore -o main
    run -60 ./main
  done
}

@test "so does one in clang's bitcode" {
  need clang++ ld.lld
  library_with_overridable_function cudasep-cc
  for_lto clang++ mock.o <<< 'int run(); int step() { return 60; } int main() { return run(); }'
  cudasep-link clang++ -flto -fuse-ld=lld mock.o -L. -lcore -o main
  run -60 ./main
}

@test "bitcode needs no clang at hand" {
  need clang++ ld.lld
  for_lto clang++ mock.o <<< 'int run(); int step() { return 60; } int main() { return run(); }'
  for_lto clang++ thin.o -flto=thin <<< 'int run(); int step() { return 60; } int main() { return run(); }'
  mkdir broken
  ln -s "$(type -P false)" broken/clang
  library_with_overridable_function "$NVCC" # the twin
  g++ -fuse-ld=lld mock.o -L. -lcore -o main
  run -60 ./main
  library_with_overridable_function cudasep-cc
  for linker in "cudasep-link g++ -fuse-ld=lld" "cudasep-cc -Xcompiler -fuse-ld=lld"; do
    for object in mock.o thin.o; do
      # shellcheck disable=SC2086 # a command's words
      PATH=$PWD/broken:$PATH run -0 $linker $object -L. -lcore -o main
      assert_equal "$output" ""
      run -60 ./main
    done
  done
}

@test "a program with no device code is linked unchanged" {
  library_with_overridable_function cudasep-cc
  for_lto g++ user.o <<< 'int run(); int main() { return run(); }'
  run -0 cudasep-link --cudasep-explain g++ user.o -L. -lcore -o main
  assert_contains "$output" "runs unchanged"
}

@test "at a fixed position, it launches a library's kernel by its address" {
  module kernel.o <<< '__attribute__((visibility("default"))) __global__ void exported() {}'
  for_lto g++ host.o -fno-pie <<< '#include <cuda_runtime_api.h>
void exported(); int main() { return cudaLaunchKernel((void *)exported, dim3(1), dim3(1), 0, 0, 0); }'
  cudasep-cc -cudart shared -shared kernel.o -o libkernel.so
  cudasep-link g++ -no-pie host.o -L. -lkernel "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" libkernel.so
  cudasep check main
}

@test "it takes a library over only if it has no copy of the library's module" {
  module core.o <<< '__device__ int world; void upload(int value) { cudaMemcpyToSymbol(world, &value, sizeof value); }'
  echo 'void upload(int); void build_world() { upload(77); }' | g++ -fPIC -x c++ -c - -o manager.o
  ar rcs core.a core.o
  cudasep-link g++ -shared manager.o core.o "${CUDART_SHARED[@]}" -o libcore.so
  "$NVCC" -arch="$ARCH" -dlink core.a -o app.dlink.o
  for_lto g++ without.o <<< 'void build_world(); int main() { build_world(); }'
  cudasep-link g++ without.o app.dlink.o core.a -L. -lcore "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" main
  for_lto g++ with.o <<< 'void build_world(), upload(int); int main() { upload(1); build_world(); }'
  cudasep-link g++ with.o app.dlink.o core.a -L. -lcore "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" "main libcore.so"
  cudasep check main
}
