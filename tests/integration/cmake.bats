#!/usr/bin/env bats
load judge

MODULE=-DCMAKE_PROJECT_INCLUDE=$ROOT/integrations/cudasep.cmake
COMPILER=-DCMAKE_CUDA_COMPILER=cudasep-cc

# cmake_build PROJECT OPTION...
cmake_build() {
  need cmake
  cmake -S "$BATS_TEST_DIRNAME/$1" -B "the build" -DCMAKE_CUDA_ARCHITECTURES="${ARCH#sm_}" "${@:2}"
  cmake --build "the build"
}

recent_cmake() {
  from_deps cmake
  need cmake
  [[ $(cmake --version) != "cmake version 3."* ]] || skip "needs CMake 4 in .deps/cmake"
}

nothing_to_rebuild() {
  run -0 cmake --build "the build"
  refute_contains "$output" Linking
}

@test "CMake with plain nvcc builds libraries whose launches fail" {
  cmake_build cmake
  is_broken "the build/main"
}

@test "cudasep-cc as CMake's compiler, with Make" {
  cmake_build cmake "$COMPILER"
  works "the build/main"
}

@test "cudasep-cc as a recent CMake's compiler, with Ninja" {
  need ninja
  recent_cmake
  cmake_build cmake -G Ninja "$COMPILER"
  works "the build/main"
  nothing_to_rebuild
}

# bats test_tags=slow
@test "the module with Ninja keeps the project's own launcher, and takes options" {
  need ninja
  run -0 cmake_build cmake -G Ninja "$MODULE" "-DOWN_LAUNCHER=env CUDASEP_EXPLAIN=1" \
    -DCUDASEP_LINK_OPTIONS=--cudasep-symbol-prefix=chosen
  assert_contains "$output" "cudasep-link: "
  assert_contains "$(nm "the build/liba.so")" chosen__cudaRegisterLinkedBinary
  works "the build/main"
  nothing_to_rebuild
}

# bats test_tags=slow
@test "the module with a recent CMake and Make, whose links write dependency files" {
  recent_cmake
  cmake_build cmake "$MODULE"
  works "the build/main"
  nothing_to_rebuild
  touch "the build/libcommon.a"
  run -0 cmake --build "the build"
  assert_contains "$output" "Linking CUDA shared library"
}

# bats test_tags=slow
@test "the module and cudasep-cc leave a library's device link to the program when told to" {
  cmake_build cmake-deferred "$MODULE" "$COMPILER"
  assert_contains "$(nm -Du "the build/libboth.so")" __cudaRegisterLinkedBinary
  expect "579 444 579" "0 0 0 via main main main"
  works "the build/main"
}

@test "the module passes paths and options on as they are written" {
  need cmake ninja
  mkdir project
  echo 'int main(void) { return 0; }' > project/main.c
  printf 'cmake_minimum_required(VERSION 3.19)\nproject(odd C)\nadd_executable(main main.c)\n' > project/CMakeLists.txt
  launcher="$PWD/it's \$a <launcher>" option="--cudasep-export=fill<int>(*'\$x')"
  # shellcheck disable=SC2016 # the mock's own arguments
  printf '#!/bin/sh\necho "got $1"\nshift\nexec "$@"\n' > "$launcher"
  chmod +x "$launcher"
  for generator in Ninja "Unix Makefiles"; do
    cmake -S project -B "$generator" -G "$generator" "$MODULE" -DCUDASEP_LINK="$launcher" -DCUDASEP_LINK_OPTIONS="$option"
    assert_contains "$(cmake --build "$generator")" "got $option"
  done
}

# bats test_tags=slow
@test "the cmake template builds and checks itself" {
  need cmake
  cudasep new cmake project
  make -C project check ARCHS="${ARCH#sm_}"
  expect $'area: 49 (right)\nvolume: 343 (right)' "via libsquare.so libcube.so"
  assert_contains "$(outcome project/build/main)" "$EXPECTED"
}

@test "the module finds a directory that is added twice, a late target, and a directory's own options" {
  need cmake
  cd "$BATS_TEST_TMPDIR"
  mkdir -p project/{lib,old}
  echo 'add_library(old SHARED ../lib/f.cpp)' > project/old/CMakeLists.txt
  echo 'int f() { return 1; }' > project/lib/f.cpp
  # shellcheck disable=SC2016 # for CMake
  printf '%s\n' 'set(CUDASEP_LINK_OPTIONS --cudasep-own=in_${name})' 'add_library(${name} SHARED f.cpp)' > project/lib/CMakeLists.txt
  cat > project/CMakeLists.txt << 'END'
cmake_minimum_required(VERSION 3.19)
project(twice CXX)
foreach(name float double)
  add_subdirectory(lib ${name})
endforeach()
cmake_language(DEFER CALL add_library late SHARED lib/f.cpp)
subdirs(old)
END
  cmake -S project -B build -G "Unix Makefiles" -DCMAKE_PROJECT_INCLUDE="$ROOT/integrations/cudasep.cmake"
  for name in float double; do
    assert_equal "$(grep -o 'cudasep-link.*=in_[a-z]*' build/$name/CMakeFiles/$name.dir/link.txt | sed "s/'//g")" "cudasep-link --cudasep-own=in_$name"
  done
  assert_contains "$(< build/CMakeFiles/late.dir/link.txt)" cudasep-link
  assert_contains "$(< build/old/CMakeFiles/old.dir/link.txt)" cudasep-link
  echo "include($ROOT/integrations/cudasep.cmake)" >> project/CMakeLists.txt
  run ! cmake -S project -B other
  assert_contains "$output" "before add_subdirectory"
}

# bats test_tags=slow
@test "the module imports device code from a library two PRIVATE steps down" {
  run ! cmake_build cmake-deep
  assert_contains "$output" "Undefined reference to '_Z10add_offseti'"
  rm -r "the build"
  cmake_build cmake-deep "$MODULE"
  assert_contains "$(cudasep inspect "the build/libtop.so")" libbottom.so
  cudasep check "the build/libtop.so"
}

# bats test_tags=slow
@test "CUDASEP_INCREMENTAL reaches the compiles, with the module alone and beside the project's launcher" {
  need ninja ccache
  export CCACHE_DIR=$PWD/ccache
  for way in "Unix Makefiles:env;CUDASEP_EXPLAIN=1" Ninja:ccache; do
    rm -rf "the build" "$CUDASEP_CACHE"
    cmake_build cmake -G "${way%:*}" "$MODULE" -DCUDASEP_INCREMENTAL=ON "-DCMAKE_CUDA_COMPILER_LAUNCHER=${way#*:}"
    ccache -Cz
    CUDASEP_EXPLAIN=1 run -0 cmake --build "the build" --clean-first
    [[ ${way#*:} == ccache ]] || assert_contains "$output" "a.cu.o came from the cache"
    works "the build/main"
  done
  assert_contains "$(ccache --print-stats)" $'\ncache_miss\t3'
}
