#!/usr/bin/env bats
# clang as the CUDA compiler, with its old driver and with its offload driver.
load fixture

# clang_module OUT old|new SOURCE [FLAG...]
clang_module() {
  need clang++-22
  local driver=--offload-new-driver
  [[ $2 == new ]] || driver=--no-offload-new-driver
  compile_once "$1" clang++-22 --cuda-path="$CUDA_ROOT" -Wno-unknown-cuda-version --offload-arch="$ARCH" -fgpu-rdc $driver -fPIC -c "${@:3}"
}
CUDA_ROOT=$(dirname "$(realpath "$NVCC")")/..

clang_example() { for name in "${@:2}"; do clang_module "$name.o" "$1" "$EXAMPLE/$name.cu"; done; }

@test "the old driver's objects link, and a static initializer can launch" {
  clang_example old a b common
  cured interposed common.o
  for name in a b; do
    clang_module $name.o old "$ROOT/tests/scenarios/static-initializer.cu" -DLIBRARY=$name -DNUMBER=1
  done
  host_linked cudasep-link g++ %.o common.o
  g++ main.o -L. -la -lb -o main
  assert_equal "$(reached ./main)" "libb.so liba.so"
  if have_gpu; then assert_equal "$(./main)" "124 124 124"; fi
}

@test "the offload driver's objects link, alone or with nvcc's archive; with g++ alone their kernels are lost" {
  clang_example new a b
  host_linked g++ %.o
  run -1 cudasep check liba.so
  assert_contains "$output" "[unlinked-offloading]"
  shared cudasep-cc libcommon.a
  both_work
  clang_example new common
  rm libcommon.a
  ar rcs libcommon.a common.o
  for driver in g++ "clang++-22 --offload-link" "g++ -fuse-ld=lld"; do
    read -ra words <<< "$driver"
    host_linked cudasep-link "${words[@]}" %.o libcommon.a
    both_work
    cudasep check main
  done
}

# bats test_tags=slow
@test "their variables and templates stay apart in two libraries, or are one when joined" {
  for name in a b; do
    clang_module $name.o new "$ROOT/tests/scenarios/inline-upload-guard.cu" -DLIBRARY=$name -DNUMBER=1
  done
  clang_module common.o new "$ROOT/tests/scenarios/state.cu"
  host_linked cudasep-link g++ %.o common.o
  g++ main.o -L. -la -lb -o main
  assert_equal "$(reached ./main)" "liba.so libb.so liba.so libb.so libb.so liba.so"
  if have_gpu; then assert_equal "$(./main)" "7 7 7"; fi
  assert_contains "$(cudasep check main)" "[private-variable]"
  CUDASEP_ROLE=joined host_linked cudasep-link g++ %.o common.o
  assert_equal "$(reached ./main)" "liba.so liba.so liba.so liba.so"
  if have_gpu; then assert_equal "$(./main)" "7 7 7"; fi
}

# bats test_tags=slow
@test "inspect reads an object of the offload driver, and check the libraries that clang linked" {
  clang_module a.o new "$EXAMPLE/../template-kernel/a.cu"
  clang_module b.o new "$EXAMPLE/../template-kernel/b.cu"
  assert_contains "$(cudasep inspect a.o)" "module a_cu"
  assert_contains "$(cudasep inspect a.o)" "kernel "
  host_linked clang++-22 --cuda-path="$CUDA_ROOT" -Wno-unknown-cuda-version --offload-link %.o
  run -1 cudasep check liba.so libb.so
  assert_contains "$output" "[interposed-"
}

@test "what cannot work is refused" {
  clang_example new a
  refused "a.o: is from clang's offload driver" cudasep-link -- cudasep-cc -dlink a.o common.o -o out.o
  clang_module a.o new "$EXAMPLE/a.cu" -foffload-lto
  refused "a.o: has device code for link-time optimization" --offload-link -- cudasep-link g++ -shared a.o common.o -o liba.so
}

# bats test_tags=slow
@test "seeded mutations of an offload object, and of a joined program in parts, crash no reader" {
  clang_example new a b
  CUDASEP_CACHE=$PWD/cache cudasep-link --cudasep-role=joined --cudasep-incremental g++ -s main.o a.o b.o common.o -o main
  run -0 sanitized elf_fuzz 1 3000 a.o main
  assert_contains "$output" inputs
}
