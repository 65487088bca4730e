#!/usr/bin/env bats
# shellcheck disable=SC2034 # scenarios/recipes.bash reads the settings
# The core scenarios with other toolkits, linkers and host compilers. .ci/run puts the toolkits in .deps.
# shellcheck disable=SC2153,SC2016 # NVCC is set by the helpers, and a generated script has its own $
# bats file_tags=slow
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
@test "CUDA 13.2 with bfd" { with_bfd 13.2; }
@test "CUDA 13.5 with bfd" { with_bfd 13.5; }

@test "the table of nvcc's options agrees with each toolkit's --help" {
  local nvcc long value short row table
  table=$(tr -d ' \n' < "$ROOT/src/link/cmdline/nvcc_options.c")
  for nvcc in "$NVCC" "$ROOT"/.deps/cuda-*/bin/nvcc; do
    [[ -x $nvcc ]] || continue
    while IFS=';' read -r long value short; do
      row=$(grep -o "{\"$long\",[^}]*}" <<< "$table") || true
      echo "$nvcc: $long $value ($short): ${row:-no row}"
      # An option needs a row if it has a value, or looks like a host compiler's.
      [[ $row || $value || $short == -[fWmg]?* ]] || continue
      assert_contains "$row" "\"$short\""
      # The help leaves out the value of some options that take one.
      [[ -z $value ]] || assert_contains "$row" TAKES_VALUE
    done < <("$nvcc" --help | sed -nE 's/^(--[^ ]+) *([<{].*[^ ])? +\((-[^ ]+)\) *$/\1;\2;\3/p')
  done
}

@test "CUDA 13.5: -concat links to nvcc's image, and check and inspect read it" {
  use_cuda 13.5
  cd "$BATS_TEST_TMPDIR"
  local flags=(-gencode "arch=compute_80,code=sm_80" -gencode "arch=compute_90,code=sm_90" -concat -Xcompiler -fPIC)
  cudasep-cc "${flags[@]}" -dc "$EXAMPLE"/{a,common}.cu
  for compiler in "$NVCC" cudasep-cc; do
    "$compiler" "${flags[@]}" -shared a.o common.o -o liba.so
    objcopy -O binary -j .nv_fatbin liba.so "${compiler##*/}.image"
    cudasep check --gpu sm_90 liba.so
    run -1 cudasep check --gpu sm_100 liba.so
  done
  cmp nvcc.image cudasep-cc.image
  assert_contains "$(cudasep inspect a.o)" "compute_a(int*)"
  objcopy -O binary -j __nv_relfatbin a.o a.fatbin
  sanitized fatbin_fuzz 1 2000 a.fatbin
}

@test "CUDA 13.5: Tile IR is no fault, and an option that the table lacks reaches nvcc" {
  use_cuda 13.5
  cd "$BATS_TEST_TMPDIR"
  echo '__tile_global__ void tiled(int *out) { *out = 1; }' > tile.cu
  cudasep-cc -std=c++20 -enable-tile -arch=compute_100 -fPIC -shared tile.cu -o libtile.so
  cudasep check --gpu sm_100 libtile.so
  printf '#!/bin/sh\n[ "$1" != --help ] || exec echo "--ffuture <mode>   (-ffuture)"\necho "$@"\n' > nvcc
  chmod +x nvcc
  assert_contains "$(cudasep-cc --cudasep-nvcc=./nvcc -dc -ffuture fast -fother tile.cu)" "-ffuture fast -Xcompiler -fother"
}

@test "the list of the runtime's functions has every one that a toolkit's runtime exports" {
  local nvcc name list
  list=$(tr -c 'A-Za-z0-9_' '\n' < "$ROOT/src/cuda/runtime_names.c")
  for nvcc in "$NVCC" "$ROOT"/.deps/cuda-*/bin/nvcc; do
    [[ -x $nvcc ]] || continue
    use_toolkit "$nvcc"
    run -0 nm -D --defined-only --without-symbol-versions -j "$CUDA_LIB/libcudart.so.$CUDA_MAJOR"
    assert_contains "$output" cudaMalloc
    assert_equal "$(sed -E '/^libcudart/d; s/^(__)?cuda//; s/_.*//' <<< "$output" | grep -vxFf <(grep . <<< "$list"))" ""
  done
}
