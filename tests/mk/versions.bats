#!/usr/bin/env bats
# The oldest and the newest Make, and older toolkits. .ci/run puts them in .deps.
load project

# with_make RELEASE
with_make() {
  [[ -x $ROOT/.deps/make-$1/bin/make ]] || skip "needs GNU Make $1 in .deps/make-$1"
  PATH=$ROOT/.deps/make-$1/bin:$PATH
  small_project
  refused main_USES "neither a target" main_USES=nothing
  make -n -j2 > /dev/null
  [[ ! -e build ]]
  assert_equal "$(make -s -j2 all install PREFIX="$PWD/prefix" numbers_VERSION=1.0 2>&1)" ""
  assert_equal "$(prefix/bin/main)" 41
  make -q numbers_VERSION=1.0
  edit base.h
  assert_equal "$(made numbers_VERSION=1.0 | grep -o '[a-z]*\.c\.o')" one.c.o
  make -s clean
  small_project 'main_SOURCES += two.c'
  refused main_SOURCES "is set after the include"
}

# with_cuda RELEASE: a group and a private library over the same code.
with_cuda() {
  [[ -x $ROOT/.deps/cuda-$1/bin/nvcc ]] || skip "needs CUDA $1 in .deps/cuda-$1"
  cp "$SOURCES"/*.cu .
  project << END
CUDASEP_NVCC   := $ROOT/.deps/cuda-$1/bin/nvcc
CUDASEP_GROUPS := hub
CUDASEP_SHARED := counter peeks a
hub_MEMBERS     := counter peeks
counter_SOURCES := counter.cu table.cu
peeks_SOURCES   := peeks.cu
peeks_USES      := counter
a_SOURCES       := first.cu table.cu
CPPFLAGS := -I'$SOURCES'
END
  assert_contains "$(command_for first.cu.o CUDASEP_ARCHS=)" sm_90
  assert_equal "$(make -s 2>&1)" ""
  make -s check
  assert_contains "$(needs build/lib/liba.so)" libcudart.so.12
  gives "100 7" "to-symbol:libhub.so launch:libhub.so from-symbol:libhub.so to-symbol:liba.so launch:liba.so" \
    "$(calls_program)" build/lib/libpeeks.so:peek build/lib/liba.so:first
}

@test "GNU Make 4.2" { with_make 4.2; }
@test "GNU Make 4.4" { with_make 4.4; }
# bats test_tags=slow
@test "CUDA 12.0" { with_cuda 12.0; }
# bats test_tags=slow
@test "CUDA 12.9" { with_cuda 12.9; }
