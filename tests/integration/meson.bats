#!/usr/bin/env bats
load judge

export CCACHE_DISABLE=1 # Meson puts ccache before the compilers by itself

meson_build() {
  meson setup "$@" -Darch="$ARCH" --buildtype=plain build "$BATS_TEST_DIRNAME/meson"
  ninja -C build
}

@test "Meson with plain nvcc cannot device-link a static library" {
  need meson ninja
  run ! meson_build
  assert_contains "$output" "Undefined reference to '_Z10add_offseti'"
}

@test "Meson with the native file" {
  need meson ninja
  meson_build --native-file "$ROOT/integrations/cudasep.ini"
  works build/main
  assert_contains "$(meson introspect --compilers build)" "\"version\": \"$CUDA_RELEASE."
  assert_contains "$(ninja -C build)" "no work to do"
}
