#!/usr/bin/env bats
load judge

# PyTorch always device-links with -dlto. Plain nvcc cannot do that with a toolkit from wheels, which lacks nvvm/lib64.
complete_toolkit() {
  local toolkit
  toolkit=$(realpath "$CUDA_LIB/..")
  [[ ! -d $toolkit/nvvm/lib64 && -e $toolkit/lib/libnvvm.so ]] || return 0
  export CUDA_HOME=$PWD/toolkit
  cp -rs "$toolkit" "$CUDA_HOME"
  cp --remove-destination "$toolkit/bin/nvcc" "$CUDA_HOME/bin/nvcc"
  ln -s "$CUDA_LIB" "$CUDA_HOME/nvvm/lib64"
  use_toolkit "$CUDA_HOME/bin/nvcc"
}

# Some builds of Python link extensions with -Bsymbolic-functions, which would hide this fault.
export LDSHARED="gcc -shared" LDCXXSHARED="g++ -shared"

prepare() {
  python3 -c 'import torch; assert torch.version.cuda' 2> /dev/null || skip "needs PyTorch built for CUDA"
  need ninja
  copy_example .
  cp "$BATS_TEST_DIRNAME"/pytorch/*.{py,cpp} .
  TORCH_CUDA_ARCH_LIST=$(sed -E 's/sm_(.*)(.)/\1.\2/' <<< "$ARCH")
  export TORCH_CUDA_ARCH_LIST
}

build_extensions() {
  prepare
  python3 setup.py -q build_ext --inplace
}

@test "with plain nvcc, the second of two PyTorch extensions fails" {
  complete_toolkit
  build_extensions
  is_broken ./main.py
}

@test "two PyTorch extensions with common device code work in one process" {
  PYTORCH_NVCC=cudasep-cc build_extensions
  works ./main.py
}

@test "load(), which has no device link, works with a one-word driver" {
  prepare
  TORCH_EXTENSIONS_DIR=$PWD/plain run ! python3 jit.py
  assert_contains "$output" __cudaRegisterLinkedBinary
  TORCH_EXTENSIONS_DIR=$PWD/built CXX=cudasep-g++ PYTORCH_NVCC=cudasep-cc python3 jit.py
  cp built/lib?/lib?.so .
  works ./main.py
}
