#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# Architectures and switches, judged from the commands.
load project

kernel_project() {
  touch k.cu
  project <<< $'CUDASEP_SHARED := k\nk_SOURCES := k.cu'
}

# codes FILE [MAKE ARGUMENTS...]
codes() { command_for "$@" | grep -oP ',code=\K\S+' | paste -sd ' '; }

# A machine whose nvidia-smi prints these lines.
with_gpus() {
  mkdir -p bin
  printf '#!/bin/sh\nprintf "%s"\n' "$1" > bin/nvidia-smi
  chmod +x bin/nvidia-smi
  PATH=$PWD/bin:$PATH
}

@test "one list of architectures serves the compile and the link, with PTX for the newest" {
  kernel_project
  local file
  for file in k.cu.o k.dlink.o; do
    assert_equal "$(codes $file CUDASEP_ARCHS='90 sm_75 8.6 90')" "sm_75 sm_86 sm_90 compute_90"
    assert_equal "$(codes $file CUDASEP_ARCHS=90a CUDASEP_PTX=0)" sm_90a
    assert_equal "$(codes $file k_ARCHS=80)" "sm_80 compute_80"
    assert_equal "$(codes $file CUDASEP_GENCODE='-gencode arch=compute_80,code=sm_86')" sm_86
  done
}

@test "120 is newer than 90" {
  [[ $(nvcc --list-gpu-code) == *sm_120* ]] || skip "needs CUDA 12.8"
  kernel_project
  assert_equal "$(codes k.cu.o CUDASEP_ARCHS='120 90 100')" "sm_90 sm_100 sm_120 compute_120"
}

@test "native asks for the GPUs, and the default needs none" {
  kernel_project
  with_gpus '8.6\n7.5\n8.6\n'
  assert_equal "$(codes k.cu.o CUDASEP_ARCHS='native 90')" "sm_75 sm_86 sm_90 compute_90"
  with_gpus 'No devices were found\n'
  refused CUDASEP_ARCHS "'native' found no GPU" CUDASEP_ARCHS=native
  assert_contains "$(codes k.cu.o CUDASEP_ARCHS=)" "sm_75 sm_80 sm_90"
}

@test "debug, line information, LTO and compression reach the steps that need them" {
  kernel_project
  assert_contains "$(command_for k.cu.o)" " -O2 "
  refute_contains "$(command_for k.cu.o NVCCFLAGS=-O3)" " -O2 "
  assert_contains "$(command_for k.cu.o NVCCFLAGS='-Xptxas -O3')" " -O2 "
  refute_contains "$(command_for k.cu.o CUDASEP_DEBUG=1)" " -O2 "
  local file
  for file in k.cu.o k.dlink.o; do
    assert_contains "$(command_for $file CUDASEP_DEBUG=1)" " -g -G "
    assert_contains "$(command_for $file CUDASEP_LINEINFO=1)" " -lineinfo "
  done
  assert_equal "$(codes k.cu.o CUDASEP_ARCHS=80 CUDASEP_LTO=1)" "lto_80 compute_80"
  assert_equal "$(codes k.cu.o CUDASEP_ARCHS=80 CUDASEP_LTO=1 k.cu_RDC=0)" "sm_80 compute_80"
  assert_contains "$(command_for k.dlink.o CUDASEP_LTO=1)" " -dlto "
  assert_contains "$(command_for k.dlink.o CUDASEP_COMPRESS=1)" " -Xfatbin -compress-all "
  refute_contains "$(command_for k.dlink.o)" compress
}

# A library k with an archive, and a library `other`.
archive_project() {
  touch k.cu part.cu other.cu
  project << 'END'
CUDASEP_ARCHS  := 80 90
CUDASEP_SHARED := k other
CUDASEP_STATIC := part
k_SOURCES      := k.cu
k_USES         := part
part_SOURCES   := part.cu
other_SOURCES  := other.cu
END
}

@test "_LTO is for one target and its archives" {
  archive_project
  assert_equal "$(codes k.cu.o k_LTO=1)" "lto_80 lto_90 compute_90"
  assert_equal "$(codes part.cu.o k_LTO=1)" "lto_80 lto_90 compute_90"
  assert_equal "$(codes other.cu.o k_LTO=1)" "sm_80 sm_90 compute_90"
  assert_equal "$(codes part.cu.o k_LTO=1 part_LTO=0)" "sm_80 sm_90 compute_90"
  assert_contains "$(command_for k.dlink.o k_LTO=1)" " -dlto "
  assert_contains "$(command_for k.dlink.o part_LTO=1)" " -dlto "
  refute_contains "$(command_for other.dlink.o CUDASEP_LTO=1 other_LTO=0)" -dlto
  assert_equal "$(codes k.cu.o k_LTO=1 CUDASEP_GENCODE='-gencode arch=compute_80,code=sm_86')" "sm_86 lto_80"
  refused k_LTO "cannot combine" k_LTO=1 CUDASEP_DEBUG=1
}

@test "a joined or linkable target and its archives get PTX for every architecture" {
  archive_project
  local setting
  for setting in k_ROLE=joined k_LINKABLE=1; do
    assert_equal "$(codes k.cu.o $setting CUDASEP_PTX=0)" "sm_80 sm_90 compute_80 compute_90"
    assert_equal "$(codes part.cu.o $setting)" "sm_80 sm_90 compute_80 compute_90"
    assert_equal "$(codes other.cu.o $setting CUDASEP_PTX=0)" "sm_80 sm_90"
  done
  assert_equal "$(codes k.cu.o k_ROLE=joined CUDASEP_GENCODE='-gencode arch=compute_90a,code=sm_90a')" "sm_90a compute_90a"
}

@test "_LINKABLE reaches the link of that library alone" {
  archive_project
  assert_contains "$(command_for libk.so k_LINKABLE=1)" " --cudasep-linkable "
  assert_contains "$(command_for k.dlink.o k_LINKABLE=1)" " --cudasep-linkable "
  refute_contains "$(command_for libother.so k_LINKABLE=1)" linkable
  refused part_LINKABLE "CUDASEP_SHARED CUDASEP_PLUGINS" part_LINKABLE=1
}

@test "nvcc's host compiler follows CXX" {
  kernel_project
  refute_contains "$(command_for k.cu.o)" -ccbin
  assert_contains "$(command_for k.cu.o CXX='ccache c++ -m64')" "-ccbin c++ "
}

@test "the jobserver reaches the device link, which does not run under -n" {
  returns k.c k 1
  cc -fPIC -c k.c
  project <<< $'CUDASEP_SHARED := k\nk_SOURCES := k.o'
  mkdir bin
  ln -s "$CUDASEP_BIN"/cudasep{,-link} bin
  cat > bin/cudasep-cc << END
#!/bin/bash
[[ \$MAKEFLAGS =~ jobserver-auth=(fifo:)?([^ ,]+) ]] || exit
[[ -p \${BASH_REMATCH[2]} || -p /dev/fd/\${BASH_REMATCH[2]} ]] && touch reached
exec "$CUDASEP_BIN/cudasep-cc" "\$@"
END
  chmod +x bin/cudasep-cc
  make -n -j2 CUDASEP_BIN=bin > /dev/null
  [[ ! -e reached ]]
  make -s -j2 CUDASEP_BIN=bin
  [[ -e reached ]]
}

@test "hand-written rules get the tools, the toolkit's folders and the outputs" {
  small_project 'own.o: k.cu $(CUDASEP_TOOLS) ; $(CUDASEP_CC) -M $< -o $@' \
    'own: own.o $(CUDASEP_OUTPUTS) ; $(CUDASEP_LINK) cc $(CUDASEP_CUDA_CPPFLAGS) own.c $(CUDASEP_CUDA_LDFLAGS) -lcudart -o $@' \
    'show: own ; @$(CUDASEP_AUDIT) check $(CUDASEP_OUTPUTS) > /dev/null && echo $(CUDASEP_CUDA_VERSION)'
  touch k.cu
  printf '#include <cuda_runtime_api.h>\nint main(void) { return cudaGetLastError(); }\n' > own.c
  assert_equal "$(make -s show)" "$CUDA_RELEASE"
}

@test "_DEPENDS, _CXXFLAGS, run paths, check's flags and CUDASEP_INCREMENTAL reach their steps" {
  small_project 'stamp: ; touch $@'
  local more=(main_SOURCES='main.c x.cpp k.cu' main_CXXFLAGS=-DONLY_CXX)
  touch x.cpp k.cu
  assert_contains "$(command_for x.cpp.o "${more[@]}")" ONLY_CXX
  refute_contains "$(command_for k.cu.o "${more[@]}") $(command_for main.c.o "${more[@]}")" ONLY_CXX
  assert_contains "$(command_for k.cu.o "${more[@]}" CUDASEP_INCREMENTAL=On)" --cudasep-incremental
  assert_contains "$(make -n check CUDASEP_CHECKFLAGS='--gpu sm_80')" "check --gpu sm_80 build/bin/main"
  assert_contains "$(command_for main CUDASEP_RPATH=/opt/x)" -rpath=/opt/x
  refute_contains "$(command_for main CUDASEP_RPATH=)" "-Xlinker -rpath"
  make -s numbers_DEPENDS=stamp
  edit stamp
  assert_equal "$(made numbers_DEPENDS=stamp)" "libnumbers.so main"
}

@test "the toolkit's folders are found, whether or not nvcc.profile quotes them" {
  small_project 'show: ; @echo $(CUDASEP_CUDA_CPPFLAGS) $(CUDASEP_CUDA_LDFLAGS)'
  cat > unquoted-nvcc << END
#!/bin/sh
"$NVCC" "\$@" 2>&1 | tr -d '"'
END
  chmod +x unquoted-nvcc
  run -0 make -s show CUDASEP_NVCC="$PWD/unquoted-nvcc"
  assert_contains "$output" "-L$(realpath "$CUDA_LIB")"
  assert_equal "$output" "$(make -s show)"
}
