#!/usr/bin/env bats
# shellcheck disable=SC2016 # CMake's own $
# CMake projects as packages: a joined library that is installed and found, and cudasep as a part of the project.
load judge

COUNTER=$ROOT/tests/joined/counter
MODULE=-DCMAKE_PROJECT_INCLUDE=$ROOT/integrations/cudasep.cmake

# lists FOLDER LANGUAGES LINE...
lists() {
  mkdir -p "$1"
  printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' "project($1 $2)" "${@:3}" > "$1/CMakeLists.txt"
}

# build FOLDER OPTION...
build() {
  cmake -S "$1" -B "$1/build" -DCMAKE_CUDA_ARCHITECTURES="${ARCH#sm_}" "${@:2}" || return
  cmake --build "$1/build"
}

# The role is an expression, and the users below are built in another configuration. A toolkit that the loader does not
# know of shows whether the runtime is passed on.
install_counter() {
  lists counter CUDA "add_library(core SHARED [[$COUNTER/core.cu]] [[$COUNTER/a.cu]])" \
    'set_target_properties(core PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDASEP_ROLE $<$<CONFIG:Release>:joined>)' \
    'install(TARGETS core EXPORT counter DESTINATION lib)' \
    'install(EXPORT counter NAMESPACE counter:: FILE counter-config.cmake DESTINATION lib/cmake/counter)'
  build counter "$MODULE" -DCMAKE_BUILD_TYPE=Release || return
  cmake --install counter/build --prefix prefix || return
  rm -r counter
}

need_counter() {
  need cmake
  [[ ! -d $ROOT/.deps/cuda-12.9 ]] || use_toolkit "$ROOT/.deps/cuda-12.9/bin/nvcc"
  CMAKE_PREFIX_PATH=$(once cmake-counter install_counter)/prefix
  export CMAKE_PREFIX_PATH
}

@test "a user of an installed joined library is joined too, in whichever directory it is found" {
  need_counter
  lists user "CXX CUDA" 'add_subdirectory(part)'
  mkdir user/part
  printf '%s\n' 'find_package(counter REQUIRED)' "add_library(b STATIC [[$COUNTER/b.cu]])" \
    'set_property(TARGET b PROPERTY CUDA_SEPARABLE_COMPILATION ON)' 'target_link_libraries(b PRIVATE counter::core)' \
    "add_executable(main [[$ROOT/tests/scenarios/main.cpp]])" 'target_link_libraries(main b)' > user/part/CMakeLists.txt
  run ! build user
  assert_contains "$output" "Undefined reference"
  build user "$MODULE"
  expect "1 11 12" "0 0 0 via main main main"
  RECORDER_ONLY=launch works user/build/part/main
  cudasep check user/build/part/main
}

@test "a user with no cudasep and no CUDA links and runs" {
  need_counter
  lists user C 'find_package(counter REQUIRED)' 'add_executable(main main.c)' 'target_link_libraries(main counter::core)'
  echo 'int run_a(void); int main(void) { run_a(); }' > user/main.c
  build user
  assert_equal "$(RECORDER_ONLY=launch reached user/build/main)" libcore.so
  assert_contains "$(ldd user/build/main)" "=> $CUDA_LIB/libcudart.so"
}

# bats test_tags=slow
@test "a user with CUDA and no cudasep gets the shared runtime, unless it has chosen" {
  need_counter
  lists user CUDA 'find_package(counter REQUIRED)' 'add_executable(main main.cu)' 'target_link_libraries(main counter::core)'
  echo 'extern "C" int run_a(); int main() { run_a(); return cudaGetLastError(); }' > user/main.cu
  build user
  assert_contains "$(nm user/build/main)" "U cudaGetLastError"
  build user -DCMAKE_CUDA_RUNTIME_LIBRARY=Static
  refute_contains "$(nm user/build/main)" "U cudaGetLastError"
}

@test "add_subdirectory serves a later find_package, and a second copy of cudasep" {
  need cmake
  lists app C "add_subdirectory([[$ROOT]] first)" "add_subdirectory([[$ROOT]] second)" \
    "find_package(cudasep $(< "$ROOT/VERSION") EXACT REQUIRED)" 'add_executable(main main.c)' \
    'add_custom_target(version ALL cudasep::cudasep --version)'
  echo 'int main(void) {}' > app/main.c
  run -1 build app -DCUDASEP_BIN=/nonexistent
  assert_contains "$output" "CUDASEP_BIN is '/nonexistent'"
  run -0 build app -DCUDASEP_BIN="$CUDASEP_BIN"
  assert_contains "$output" "cudasep $(< "$ROOT/VERSION")"
  assert_equal "$(grep -o cudasep-link app/build/CMakeFiles/main.dir/link.txt)" cudasep-link
}

# bats test_tags=slow
@test "FetchContent builds the programs for this machine, in a cross-build" {
  local cross=aarch64-linux-gnu
  need cmake $cross-g++ qemu-aarch64
  [[ $(uname -m) == x86_64 ]] || skip "is for an x86-64 machine"
  PATH=${PATH//"$CUDASEP_BIN:"/}
  unset CUDASEP_BIN

  # The toolkit has no libraries for AArch64, so the recording runtime stands in for them.
  mkdir target
  $cross-gcc -std=c11 -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/recorder/recorder.c" -o target/libcudart.so
  for name in cudadevrt cudart_static; do $cross-ar qc target/lib$name.a; done
  export NVCC_APPEND_FLAGS="-target-dir x86_64-linux -cudadevrt none -cudart shared"
  export CC=$cross-gcc CXX=$cross-g++ CFLAGS=-mcpu=cortex-a78 PKG_CONFIG_LIBDIR=$PWD/target
  export LDFLAGS="-L$PWD/target -Wl,-rpath-link,$PWD/target"
  lists app "CXX CUDA" 'include(FetchContent)' "FetchContent_Declare(cudasep SOURCE_DIR [[$ROOT]])" \
    'FetchContent_MakeAvailable(cudasep)' 'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' \
    'add_library(a SHARED a.cu common.cu)' 'add_library(b SHARED b.cu common.cu)' \
    'add_executable(main main.cpp)' 'target_link_libraries(main a b)'
  copy_example app
  build app -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CUDA_HOST_COMPILER=$cross-g++ \
    -DCMAKE_FIND_ROOT_PATH="$PWD/target" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY \
    -DCMAKE_MAKE_PROGRAM="$(type -P make)" -DCMAKE_CUDA_COMPILER="$NVCC" -DCMAKE_CUDA_FLAGS="-L$PWD/target" \
    -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCFLAGS_FOR_BUILD=-O0
  run -0 qemu-aarch64 -L /usr/$cross -E LD_LIBRARY_PATH=target app/build/main
  assert_equal "$(awk '$1 == "launch" { print $2 }' <<< "$output" | xargs)" "liba.so libb.so liba.so"
}
