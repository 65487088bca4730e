#!/usr/bin/env bats
load judge

export CCACHE_DISABLE=1 # Meson puts ccache before the compilers by itself

meson_build() {
  meson setup "$@" -Darch="$ARCH" --buildtype=plain build "$BATS_TEST_DIRNAME/meson"
  ninja -C build
}

@test "Meson with plain nvcc fails: at the link if it is old, or else at the launch" {
  need meson ninja
  run meson_build
  [[ $output == *"Undefined reference to '_Z10add_offseti'"* ]] || is_broken build/main
}

@test "Meson with the native file" {
  need meson ninja
  run -0 meson_build --native-file "$ROOT/integrations/cudasep.ini"
  assert_contains "$output" "cudasep-cc (nvcc $CUDA_RELEASE."
  works build/main
  assert_contains "$(ninja -C build)" "no work to do"
}
