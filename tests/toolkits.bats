#!/usr/bin/env bats
# shellcheck disable=SC2034 # scenarios/recipes.bash reads the settings
# The core scenarios with other toolkits, linkers and host compilers. .ci/run puts the toolkits in .deps.
load helpers
load scenarios/recipes
load scenarios/scenarios

# Between them: a common device function, a common variable, a common kernel and its launcher.
# CUDA 12 exports kernels and variables, which CUDA 13 hides.
CORE=(device_variable template_kernel)

use_cuda() {
  [[ $CUDA_RELEASE != "$1" ]] || return 0
  [[ -x $ROOT/.deps/cuda-$1/bin/nvcc ]] || skip "needs CUDA $1 in .deps/cuda-$1"
  use_toolkit "$ROOT/.deps/cuda-$1/bin/nvcc"
}

with_bfd() {
  use_cuda "$1"
  for scenario in "${CORE[@]}"; do cured "$scenario" one-step-static dlink link-alone; done
}

other_linkers() {
  use_cuda "$1"
  need ld.gold ld.lld ld.mold
  for LINKER in gold lld mold; do
    for scenario in "${CORE[@]}"; do holds "$scenario" dlink link; done
    fails template_kernel nvcc
  done
}

clang_as_host() {
  use_cuda "$1"
  need clang++
  HOST=clang++
  for scenario in "${CORE[@]}"; do holds "$scenario" one-step-shared link; done
}

@test "CUDA 12.0 with bfd" { with_bfd 12.0; }
@test "CUDA 12.9 with bfd" { with_bfd 12.9; }
@test "CUDA 13.0 with bfd" { with_bfd 13.0; }
@test "CUDA 12.0 with gold, lld and mold" { other_linkers 12.0; }
@test "CUDA 12.9 with gold, lld and mold" { other_linkers 12.9; }
@test "CUDA 13.0 with gold, lld and mold" { other_linkers 13.0; }
@test "CUDA 12.0 with clang as host compiler" { clang_as_host 12.0; }
@test "CUDA 12.9 with clang as host compiler" { clang_as_host 12.9; }
@test "CUDA 13.0 with clang as host compiler" { clang_as_host 13.0; }
