#!/usr/bin/env bats
# Archives that carry their own device link.
load project

two_archives() {
  prints_both first second
  project << 'END'
CUDASEP_STATIC   := a b table
CUDASEP_PROGRAMS := main
a_SOURCES := first.cu table.cu
a_SEALED  := 1
b_SOURCES := second.cu
b_USES    := table
b_SEALED  := 1
b_SYMBOL_PREFIX := mine
table_SOURCES := table.cu
main_SOURCES  := main.c
main_USES     := a b
END
}

BOTH_UPLOAD="to-symbol:main launch:main to-symbol:main launch:main"

@test "two sealed archives with common code live in one program" {
  built sealed two_archives
  gives "7 14" "$BOTH_UPLOAD" build/bin/main
  assert_contains "$(nm build/lib/liba.a)" a__cudaRegisterLinkedBinary_
  assert_contains "$(nm build/lib/libb.a)" mine__cudaRegisterLinkedBinary_
  make -s check
}

@test "plain gcc links them, with the flags from pkg-config" {
  need pkg-config
  copy_of_built sealed two_archives
  make -s install PREFIX="$PWD/prefix" table_INSTALL=0
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --libs a b)
  gcc main.c "${flags[@]}" -Wl,-rpath,"$CUDA_LIB" -o main
  gives "7 14" "$BOTH_UPLOAD" ./main
}

@test "two shared libraries are each made of the same sealed archive" {
  copy_of_built sealed two_archives
  make -s CUDASEP_SHARED='x y' x_WHOLE=a y_WHOLE=a x y
  gives "7 7" "to-symbol:libx.so launch:libx.so to-symbol:liby.so launch:liby.so" \
    "$(calls_program)" build/lib/lib{x,y}.so:first
}

@test "control: plain gcc cannot link an archive that is not sealed" {
  copy_of_built sealed two_archives
  make -s a_SEALED=0 a b
  run -1 gcc main.c build/lib/lib{a,b}.a "${CUDART_SHARED[@]}" -lstdc++ -o main
  assert_contains "$output" __cudaRegisterLinkedBinary_
}
