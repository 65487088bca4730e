#!/usr/bin/env bats
load judge

STAND_IN=$ROOT/integrations/stand-in-toolkit

legacy_make() {
  copy_example .
  make -f "$BATS_TEST_DIRNAME/legacy.mk" ARCH="$ARCH" LDLIBS="${CUDART_SHARED[*]}" CUDA_HOME= "$@"
}

@test "the shim folder cures a Makefile that calls nvcc by name" {
  legacy_make
  is_broken ./main
  "$ROOT/install.sh" --programs "$CUDASEP_BIN" --prefix prefix
  PATH=$PWD/prefix/share/cudasep/shim:$PATH legacy_make
  works ./main
}

@test "a stand-in toolkit cures a Makefile that calls nvcc by its path" {
  "$STAND_IN" toolkit
  legacy_make CUDA_HOME="$PWD/toolkit"
  works ./main
  [[ -x toolkit/bin/nvlink ]]
}

@test "a stand-in keeps to its own toolkit, whatever PATH holds" {
  mkdir -p "other kit/bin"
  printf '#!/bin/sh\necho "the other nvcc: $*"\n' > "other kit/bin/nvcc"
  chmod +x "other kit/bin/nvcc"
  "$STAND_IN" "it's a \$stand-in" "other kit"
  assert_equal "$("./it's a \$stand-in/bin/nvcc" --version)" "the other nvcc: --version"
}

@test "stand-in-toolkit overwrites nothing, and refuses a folder with no nvcc" {
  mkdir taken
  run -2 "$STAND_IN" taken
  assert_contains "$output" "taken already exists"
  run -2 "$STAND_IN" new taken
  assert_contains "$output" "taken/bin/nvcc is not a real nvcc"
  assert_equal "$(echo new* taken/*)" "new* taken/*"
}
