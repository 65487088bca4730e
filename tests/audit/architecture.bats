#!/usr/bin/env bats
# check --gpu.
# shellcheck disable=SC2030,SC2031 # run sets $output in each test
load audit

# runs_on FILE: which of some GPUs it has code for.
runs_on() {
  local gpu
  for gpu in 61 75 80 86 90 100 103 120; do
    [[ -n $(faults --gpu sm_$gpu "$1") ]] || echo $gpu
  done | xargs
}

# built_for VIRTUAL REAL: the GPUs on which such a fat binary runs.
built_for() {
  compile_once "$2.fatbin" nvcc -fatbin -gencode "arch=$1,code=$2" "$FIXTURES/names.cu"
  runs_on "$2.fatbin"
}

# linked FLAGS-OF-THE-COMPILE FLAGS-OF-THE-LINK: liba.so and ./main
linked() {
  compile_for "$1"
  object a.o "$EXAMPLE/a.cu"
  object common.o "$EXAMPLE/common.cu"
  compile_for "$2"
  device_link a.dlink.o a.o common.o 2> /dev/null
  shared liba.so a.o common.o a.dlink.o
  caller_of_a
}

@test "machine code runs within its major version, and PTX on anything later" {
  assert_equal "$(built_for compute_80 sm_80)" "80 86"
  assert_equal "$(built_for compute_86 compute_86)" "86 90 100 103 120"
}

@test "the suffix a means one GPU, and f one family" {
  assert_equal "$(built_for compute_90a compute_90a)" 90
  nvcc --list-gpu-arch | grep -q compute_103 || skip "needs CUDA 12.9"
  assert_equal "$(built_for compute_100a sm_100a)" 100
  assert_equal "$(built_for compute_100f compute_100f)" "100 103"
}

# plugin_for_a_later_gpu JUDGE: JUDGE is given what the program prints on a GPU.
plugin_for_a_later_gpu() {
  linked -gencode=arch=compute_80,code=sm_80 -arch=sm_80
  run -1 cudasep check --gpu sm_61 /bin/true liba.so
  assert_contains "$output" "liba.so has no code that runs on sm_61, only sm_80 [no-code-for-gpu]"
  assert_contains "$output" "error 209"
  assert_equal "$(runs_on main)" "80 86"
  [[ $ARCH == sm_8? ]] || "$1" -1
}
@test "a plugin for sm_80 on an sm_61 card: error 209" { plugin_for_a_later_gpu true; }
@test "on a GPU: a plugin for sm_80 on an sm_61 card: error 209" { on_gpu plugin_for_a_later_gpu; }

# image_without_code JUDGE: JUDGE is given what the program prints on a GPU.
image_without_code() {
  linked -arch=sm_80 -arch=sm_80
  assert_equal "$(runs_on main)" "80 86 90 100 103 120"
  [[ $ARCH == sm_7? ]] || "$1" 579
}
@test "where the image has no code, the driver links the modules' PTX" { image_without_code true; }
@test "on a GPU: where the image has no code, the driver links the modules' PTX" { on_gpu image_without_code; }

# link_for_another_architecture JUDGE: JUDGE is given what the program prints on a GPU.
link_for_another_architecture() {
  linked -arch="$ARCH" -arch=sm_75
  [[ $ARCH != sm_75 ]] || skip "needs a later architecture than sm_75"
  assert_equal "$(faults --gpu "$ARCH" main)/$(notes main)" /empty-device-link
  "$1" 579
}
@test "a device link for another architecture than its modules' is a note" { link_for_another_architecture true; }
@test "on a GPU: a device link for another architecture than its modules' is a note" { on_gpu link_for_another_architecture; }

@test "one object without code is a fault; one made for particular GPUs alone is a note" {
  compile_for
  whole wide.o "$FIXTURES/header-launcher.cu" -DRUN=run_a -DFILL=1 -arch=sm_80
  whole narrow.o "$FIXTURES/names.cu" -arch=sm_90
  whole special.o "$FIXTURES/names.cu" -gencode=arch=compute_90a,code=sm_90a
  shared narrow.so wide.o narrow.o
  shared special.so wide.o special.o
  assert_equal "$(faults --gpu 80 narrow.so)" no-code-for-gpu
  assert_equal "$(faults --gpu 80 special.so)/$(notes --gpu 80 special.so)" /partial-code-for-gpu
}

@test "--gpu native asks nvidia-smi" {
  built_for compute_80 sm_80
  mkdir bin
  printf '#!/bin/sh\necho 8.6; echo 6.1\n' > bin/nvidia-smi
  chmod +x bin/nvidia-smi
  PATH=$PWD/bin:$PATH run -1 cudasep check --gpu native sm_80.fatbin
  assert_contains "$output" "runs on sm_61"
  refute_contains "$output" "runs on sm_86"
  printf '#!/bin/sh\necho "No devices were found"; exit 6\n' > bin/nvidia-smi
  PATH=$PWD/bin:$PATH run -2 cudasep check --gpu native sm_80.fatbin
  assert_contains "$output" "finds no GPU"
}

@test "machine code does not carry over between Tegra and desktop GPUs" {
  compile_for -gencode arch=compute_80,code=sm_80
  whole desktop.o "$EXAMPLE/../template-kernel/a.cu"
  compile_for -gencode arch=compute_87,code=sm_87
  whole tegra.o "$EXAMPLE/../template-kernel/a.cu"
  for name in desktop tegra; do shared $name.so $name.o; done
  assert_equal "$(faults --gpu sm_87 desktop.so)/$(faults --gpu sm_89 desktop.so)" no-code-for-gpu/
  assert_equal "$(faults --gpu sm_89 tegra.so)/$(faults --gpu sm_87 tegra.so)" no-code-for-gpu/
}
