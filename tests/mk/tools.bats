#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# Where cudasep.mk gets its programs.
load project

# with_include PATH: the small project, with no programs named in the environment.
with_include() {
  small_project
  sed -i "s|^include .*|include $1|" Makefile
  BIN=$CUDASEP_BIN
  unset CUDASEP_BIN
}

# copy_checkout FOLDER
copy_checkout() { mkdir -p "$1" && cp -r "$ROOT"/{Makefile,mk,scripts,src,VERSION} "$1"; }

@test "a read-only vendored copy builds its programs, with the build machine's compiler and flags" {
  with_include 'third\\ party/cudasep/mk/cudasep.mk'
  copy_checkout 'third party/cudasep'
  [[ ! -d $ROOT/.deps/libraries ]] || { mkdir 'third party/cudasep/.deps'; ln -s "$ROOT/.deps/libraries" "$_"; }
  chmod -R a-w 'third party'
  local before
  before=$(find 'third party' -printf '%p %T@\n')
  assert_contains "$(command_for main CC=nonsense CFLAGS=--nonsense CFLAGS_FOR_BUILD=-O0)" "build/.cudasep/tools/"
  make -s -j2 CFLAGS_FOR_BUILD=-O0 check
  make -q CFLAGS_FOR_BUILD=-O0
  assert_equal "$(find 'third party' -printf '%p %T@\n')" "$before"
  assert_equal "$(build/bin/main)" 41
  chmod -R u+w 'third party'
  edit 'third party/cudasep/src/cmd/cc_main.c'
  assert_contains "$(made CFLAGS_FOR_BUILD=-O0)" "libnumbers.so"
  make -s clean
  [[ ! -e build ]]
}

@test "an installed cudasep.mk uses the programs beside it" {
  with_include cudasep.mk
  mkdir -p 'my prefix'/{bin,include}
  cp -r "$ROOT"/mk/* 'my prefix/include'
  cp "$BIN"/cudasep* 'my prefix/bin'
  assert_contains "$(make V=1 -I "$PWD/my prefix/include")" "my prefix/include/../bin/cudasep-link'"
  assert_equal "$(build/bin/main)" 41
}

@test "the programs on PATH are used with their own cudasep.mk, and with no other" {
  with_include '$(shell cudasep --makefile)'
  copy_checkout checkout
  mkdir -p checkout/build/bin
  cp "$BIN"/cudasep* checkout/build/bin
  PATH=$PWD/checkout/build/bin:$PATH
  assert_contains "$(command_for main)" "$PWD/checkout/build/bin/cudasep-link"
  copy_checkout vendored
  sed -i 's|^include .*|include vendored/mk/cudasep.mk|' Makefile
  run -2 make CC_FOR_BUILD=false
  assert_contains "$output" "CUDASEP_BIN: cannot build"
}
