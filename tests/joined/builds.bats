#!/usr/bin/env bats
# One setting joins a whole build, whatever its build system.
load fixture

cmake_build() {
  need cmake
  cmake -S "$BATS_TEST_DIRNAME/$1" -B build -DCMAKE_CUDA_ARCHITECTURES="${ARCH#sm_}" "${@:2}"
  cmake --build build
}

in_build() { cd "$1" && counts_in "$2"; }

# bats test_tags=slow
@test "CMake with cudasep-cc as its compiler" {
  cmake_build cmake -DCMAKE_CUDA_COMPILER=cudasep-cc -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared
  in_build build liba.so
}

@test "the CMake module, by a variable, picks the shared runtime" {
  unset CUDASEP_ROLE
  cmake_build cmake -DCMAKE_PROJECT_INCLUDE="$ROOT/integrations/cudasep.cmake" -DCUDASEP_ROLE=joined
  in_build build main
}

# bats test_tags=slow
@test "the role leaves code that is not relocatable as nvcc compiles it" {
  need cmake
  ((CUDA_MAJOR >= 13)) || skip "needs hidden kernels"
  echo '__global__ void kernel() {}' > k.cu
  cudasep-cc -cudart shared -fPIC -shared k.cu -o libk.so
  printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(k CUDA)' 'add_library(whole SHARED k.cu)' \
    'add_library(framework INTERFACE)' 'target_compile_options(framework INTERFACE -rdc=true)' \
    'add_library(flagged SHARED k.cu)' 'target_link_libraries(flagged framework)' > CMakeLists.txt
  cmake -B build -DCMAKE_PROJECT_INCLUDE="$ROOT/integrations/cudasep.cmake" -DCMAKE_CUDA_ARCHITECTURES="${ARCH#sm_}"
  cmake --build build
  assert_equal "$(nm -DA libk.so build/*.so | grep ' _Z6kernelv' | cut -d : -f 1)" build/libflagged.so
}

@test "a CMake group serves a plugin that is opened late, and is installed and exported" {
  unset CUDASEP_ROLE
  "$ROOT/install.sh" --programs "$CUDASEP_BIN" --prefix tools
  cmake_build cmake-group -DCMAKE_PREFIX_PATH="$PWD/tools"
  (cd build && gives "1 11 12" "libhub.so libhub.so libhub.so" ../steps +a a +b b a)
  rm build/libcore.so # it is linked again while the old hub is there
  cmake --build build
  cmake --install build --prefix installed
  rm -r build tools
  (cd installed/lib && LD_LIBRARY_PATH=$CUDA_LIB gives "10 11" "libhub.so libhub.so" ../../steps +b b +a a)
  cmake -S "$BATS_TEST_DIRNAME/cmake-group/user" -B user -DCMAKE_PREFIX_PATH="$PWD/installed"
  cmake --build user
  assert_equal "$(reached user/main)" libhub.so
  cudasep check user/main
}

# bats test_tags=slow
@test "two groups of the same objects stay apart" {
  for group in a b; do
    library "${group}core" core.o --cudasep-group=$group
    library $group $group.o "-l${group}core" --cudasep-group=$group
  done
  g++ main.o -L. -la -lb -o main
  gives "1 10 2" "liba.so libb.so liba.so" ./main
  cudasep check main
}

# bats test_tags=slow
@test "Meson" {
  need meson ninja
  CCACHE_DISABLE=1 meson setup --native-file "$ROOT/integrations/cudasep.ini" -Darch="$ARCH" --buildtype=plain build "$BATS_TEST_DIRNAME/meson"
  CCACHE_DISABLE=1 ninja -C build
  in_build build main
}

makefile() {
  cat > Makefile << END
CUDASEP_ARCHS    := ${ARCH#sm_}
CUDASEP_SHARED   := core a b
CUDASEP_PROGRAMS := app
core_SOURCES := core.cu
a_SOURCES    := $COUNTER/a.cu
b_SOURCES    := $COUNTER/b.cu
app_SOURCES  := $ROOT/tests/scenarios/main.cpp
a_USES       := core
b_USES       := core
app_USES     := a b
$(printf '%s\n' "$@")
include $ROOT/mk/cudasep.mk
END
  cp "$COUNTER/core.cu" .
}

@test "cudasep.mk: an edit relinks its library and no other, and a group needs no change" {
  makefile
  make -s all check
  gives "1 11 12" "app app app" build/bin/app
  echo '// edited' >> core.cu
  touch -d '+2 seconds' core.cu
  assert_equal "$(make 2> /dev/null | awk '$1 == "LINK" { print $2 }' | xargs)" "build/lib/libcore.so build/bin/app"
  makefile 'CUDASEP_GROUPS := hub' 'hub_MEMBERS := core a b'
  make -s all check
  cd build/lib
  gives "1 11" "libhub.so libhub.so" ../../steps +a a +b b
}

# bats test_tags=slow
@test "cudasep.mk: NAME_ROLE is for one target" {
  unset CUDASEP_ROLE
  makefile 'core_ROLE := joined' 'a_ROLE := joined' 'b_SOURCES += core.cu' 'b_USES :='
  make -s all check
  gives "1 10 2" "liba.so libb.so liba.so" build/bin/app
  run ! make core_RUNTIME=static
  assert_contains "$output" "core_RUNTIME: 'core' is joined and needs the shared CUDA runtime"
}
