#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# Libraries that each have their own device code and state.
load project

two_libraries() {
  prints_both first second
  project << 'END'
CUDASEP_SHARED   := a b
CUDASEP_PROGRAMS := main
a_SOURCES    := first.cu table.cu
b_SOURCES    := second.cu table.cu
main_SOURCES := main.c
main_USES    := a b
END
}

# Until the second uploads, its copy follows the first's.
EACH_UPLOADS="to-symbol:liba.so to-symbol:libb.so launch:liba.so to-symbol:libb.so launch:libb.so"
IN_AN_ARCHIVE=(CUDASEP_STATIC=table table_SOURCES=table.cu a_SOURCES=first.cu a_USES=table b_SOURCES=second.cu b_USES=table)

@test "an object in two libraries compiles once, and each has its own device state and host data" {
  built two two_libraries
  assert_equal "$(find build -name 'table.cu.o' | wc -l)" 1
  gives "7 14" "$EACH_UPLOADS" build/bin/main
  make -s check
}

@test "with shared host data the second library skips its upload, and follows the first's" {
  copy_of_built two two_libraries
  make -s table.cu_PRIVATE_DATA=0 all check
  gives "7 14" "${EACH_UPLOADS/to-symbol:libb.so launch:libb.so/launch:libb.so}" build/bin/main
}

# bats test_tags=slow
@test "the common code can be an archive, or in the program too" {
  copy_of_built two two_libraries
  make -s CUDASEP_SHARED=a main_SOURCES='main.c second.cu table.cu' main_USES=a
  gives "7 14" "${EACH_UPLOADS//libb.so/main}" build/bin/main
  make -s "${IN_AN_ARCHIVE[@]}" all check
  gives "7 14" "$EACH_UPLOADS" build/bin/main

  # The program's kernel needs device code from the archive behind liba.so, so it gets a copy.
  local behind=("${IN_AN_ARCHIVE[@]}" b_SOURCES=main.c main_SOURCES='main.c second.cu' main_USES=a)
  assert_equal "$(make -s "${behind[@]}" main 2>&1)" ""
  gives "7 14" "${EACH_UPLOADS//libb.so/main}" build/bin/main

  # This one's kernel does not, so its call of upload_once still reaches liba.so.
  printf '%s\n' '#include "entry.cuh"' 'void upload_once();' 'ENTRY(second, upload_once(), 3)' > own.cu
  make -s "${behind[@]}" main_SOURCES='main.c own.cu' main
  gives "7 3" "to-symbol:liba.so launch:liba.so launch:main" build/bin/main
}

@test "_RUNTIME and _SYMBOL_PREFIX are for one target" {
  copy_of_built two two_libraries
  local flags=()
  have_gpu || { recorder_link_flags; flags=(a_LDFLAGS="${RECORDER_LINK_FLAGS[*]}"); }
  make -s a_RUNTIME=static a_SYMBOL_PREFIX=mine "${flags[@]}"
  refute_contains "$(needs build/lib/liba.so)" libcudart
  assert_contains "$(needs build/lib/libb.so)" libcudart
  assert_contains "$(nm build/lib/liba.so)" mine__cudaRegisterLinkedBinary_
  refute_contains "$(nm build/lib/libb.so)" mine__
  gives "7 14" "$EACH_UPLOADS" build/bin/main
}

@test "another final linker" {
  need gfortran
  copy_of_built two two_libraries
  make -s CUDASEP_LINKER=gfortran main_LINKER=gcc
  gives "7 14" "$EACH_UPLOADS" build/bin/main
}

@test "with static runtimes, a device function with state in another library is reported with that library" {
  copy_of_built two two_libraries
  run -2 make b_SOURCES=second.cu b_USES=a CUDASEP_RUNTIME=static
  assert_contains "$output" "scaled(int)"
  assert_contains "$output" liba.so
  [[ ! -e build/obj/b.dlink.o ]]
}

@test "compression makes the library smaller" {
  copy_of_built two two_libraries
  local before
  before=$(stat -c %s build/obj/a.dlink.o)
  refute_contains "$(made CUDASEP_COMPRESS=1)" .cu.o
  (($(stat -c %s build/obj/a.dlink.o) < before))
  gives "7 14" "$EACH_UPLOADS" build/bin/main
}

@test "C++ compiled as CUDA, with relocatable code off, a comma in a macro and a header to follow" {
  cp "$SOURCES/alone.cpp" .
  mkdir 'my c#$'
  echo 'constexpr int pair[] = {PAIR}; static_assert(pair[1] == SUM(1, 1), "");' > 'my c#$/pair.h'
  echo '#include "pair.h"' >> alone.cpp
  project << END
CUDASEP_PLUGINS := alone
alone_SOURCES   := alone.cpp
alone.cpp_LANGUAGE := cuda
alone.cpp_RDC      := 0
alone_CPPFLAGS     := -DPAIR=1,2 '-DSUM(a, b)=(a + b)'
CPPFLAGS := -I'$SOURCES' -I'my c\\#\$\$' -Wdate-time
END
  make -s
  refute_contains "$(readelf -SW build/obj/alone/alone.cpp.o)" __nv_relfatbin
  gives 5 launch:libalone.so "$(calls_program)" build/lib/libalone.so:alone
  make -q
  edit 'my c#$/pair.h'
  run -1 make -q
}

# bats test_tags=slow
@test "two builds of one tree give the same bytes, and the second comes from ccache" {
  need ccache
  cp "$SOURCES"/{first.cu,table.cu,alone.cpp} .
  project << END
CUDASEP_STATIC := table
CUDASEP_SHARED := a
table_SOURCES := table.cu
a_SOURCES     := first.cu alone.cpp
a_USES        := table
alone.cpp_LANGUAGE := cuda
alone.cpp_RDC      := 0
CPPFLAGS := -I'$SOURCES'
END
  export CCACHE_DIR=$BATS_TEST_TMPDIR/ccache
  make -s
  cp -r build plain
  make -s clean
  make -s CUDASEP_LAUNCHER=ccache
  diff -r plain/obj build/obj
  diff -r plain/lib build/lib
  make -s clean
  make -s CUDASEP_LAUNCHER=ccache
  assert_equal "$(ccache --print-stats | awk '/cache_hit/ { hits += $2 } END { print hits }')" 3
  diff -r plain/lib build/lib
  make -q
}

@test "device LTO" {
  copy_of_built two two_libraries
  make -s CUDASEP_LTO=1
  gives "7 14" "$EACH_UPLOADS" build/bin/main
}
