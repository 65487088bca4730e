#!/usr/bin/env bats
# shellcheck disable=SC2016 # CMake's own $
# The module's settings, plain and as generator expressions.
load judge

# project LINE...: the library k, which holds the archive part, and the library other.
project() {
  need cmake ninja
  echo '__device__ int twice(int); __global__ void k(int *p) { *p = twice(*p); }' > k.cu
  echo '__device__ int twice(int x) { return 2 * x; }' > part.cu
  touch other.cu
  printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(settings CUDA)' \
    "include([[$ROOT/integrations/cudasep.cmake]])" 'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' \
    'set(CMAKE_POSITION_INDEPENDENT_CODE ON)' 'add_library(k SHARED k.cu)' 'add_library(part STATIC part.cu)' \
    'target_link_libraries(k PRIVATE $<BUILD_INTERFACE:part>)' 'add_library(other SHARED other.cu)' "$@" > CMakeLists.txt
}

configure() { cmake -B "the build" -G "${GENERATOR:-Ninja}" -DCMAKE_CUDA_ARCHITECTURES=80 "$@"; }

# command_for OUTPUT: the command that makes a file of that name.
command_for() { ninja -C "the build" -t commands | grep -E -- "-o ([^ ]*/)?$1( |\$)"; }

# added_codes SOURCE: the forms of device code that the module asks for.
added_codes() { command_for "$1.o" | grep -oP ' -gencode=[^,]*,code=\K\w+' | sort | xargs; }

# A kernel that makes a call has at least the registers that the calling convention needs.
registers() { cudasep inspect --kernels "the build/libk.so" | awk '/ k\(int/ { print $1 }'; }

@test "a joined or linkable target and its archives get PTX for every architecture" {
  project 'set_property(TARGET k PROPERTY ${setting})'
  configure '-Dsetting=CUDASEP_ROLE;joined' '-DCMAKE_CUDA_ARCHITECTURES=75-real;80-real;80-virtual;86;90a-real'
  assert_equal "$(added_codes k.cu), $(added_codes part.cu), $(added_codes other.cu)" \
    "compute_75 compute_90a, compute_75 compute_90a, "
  refute_contains "$(command_for libk.so)" linkable

  configure '-Dsetting=CUDASEP_LINKABLE;ON' -DCMAKE_CUDA_ARCHITECTURES=all-major
  assert_contains "$(added_codes part.cu)" "compute_80 compute_90"
  assert_contains "$(command_for libk.so)" --cudasep-linkable
  refute_contains "$(command_for libother.so)" linkable

  configure -DCMAKE_CUDA_ARCHITECTURES=OFF '-DCMAKE_CUDA_FLAGS=-gencode arch=compute_86,code=sm_86 -Xcompiler=-march=native'
  assert_equal "$(added_codes k.cu)" compute_86
  cmake --build "the build" --target k
  assert_contains "$(nm -D "the build/libk.so")" " cudasep_ptx"
}

@test "a setting that means nothing is refused by name" {
  need cmake
  touch main.c
  printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(wrong C)' 'add_executable(main main.c)' \
    'set_property(TARGET main PROPERTY ${setting})' > CMakeLists.txt
  for setting in 'CUDASEP_ROLE;joint' 'CUDASEP_LTO;maybe' 'CUDASEP_LINKABLE;ON'; do
    run -1 cmake -B build -DCMAKE_PROJECT_INCLUDE="$ROOT/integrations/cudasep.cmake" "-Dsetting=$setting"
    assert_contains "$output" "${setting%;*} of main: "
  done
}

# bats test_tags=slow
@test "CUDASEP_LTO inlines a call into an archive, and only where it is on" {
  need_device_lto
  project 'set_property(TARGET k PROPERTY CUDASEP_LTO $<CONFIG:Release>)'
  configure -DCMAKE_BUILD_TYPE=MinSizeRel
  cmake --build "the build" --target k
  local with_call
  with_call=$(registers)
  configure -DCMAKE_BUILD_TYPE=Release
  cmake --build "the build" --target k
  (($(registers) < with_call))
  assert_equal "$(added_codes other.cu)" ""
  configure -DCUDASEP_LTO=ON
  assert_equal "$(added_codes other.cu)" lto_80
  assert_contains "$(command_for libother.so)" " -dlto"
}

# bats test_tags=slow
@test "each configuration of one build folder gets its own role and options" {
  project 'set_target_properties(k PROPERTIES CUDASEP_ROLE $<IF:$<CONFIG:Debug>,private,joined>' \
    'CUDASEP_LINK_OPTIONS "$<$<CONFIG:Debug>:--cudasep-symbol-prefix=debug;--cudasep-own=f(int, char const*)>")'
  GENERATOR="Ninja Multi-Config" configure
  for configuration in Debug Release; do cmake --build "the build" --target k --config $configuration; done
  assert_contains "$(nm "the build/Debug/libk.so")" debug__cudaRegisterLinkedBinary
  refute_contains "$(nm "the build/Release/libk.so")" debug__cuda
  refute_contains "$(cudasep inspect "the build/Debug/libk.so")" joined
  assert_contains "$(cudasep inspect "the build/Release/libk.so")" joined
  refute_contains "$(readelf -d "the build/Debug/libk.so")" libcudart.so
  assert_contains "$(readelf -d "the build/Release/libk.so")" libcudart.so
}
