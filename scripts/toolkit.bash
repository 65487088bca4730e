# shellcheck shell=bash
# What the examples and the tests need to know of the toolkit and the GPU. Source it with ROOT set.
# shellcheck disable=SC2034 # the variables are for those who source this file

have_gpu() { [[ $GPU_ARCH ]]; }

# use_toolkit NVCC: puts it first on PATH, and sets NVCC, CUDA_RELEASE, CUDA_MAJOR, CUDA_LIB and the
# host linker's flags for each runtime, CUDART_SHARED and CUDART_STATIC.
use_toolkit() {
  NVCC=$1
  [[ $(type -P nvcc) == "$NVCC" ]] || PATH=${NVCC%/*}:$PATH
  [[ -z ${CUDASEP_NVCC-} ]] || CUDASEP_NVCC=$NVCC
  CUDA_RELEASE=$("$NVCC" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
  CUDA_MAJOR=${CUDA_RELEASE%.*}
  CUDA_LIB=$(realpath "$("$NVCC" --dryrun none.o 2>&1 | sed -n 's/^#\$ LIBRARIES=.*[" ]-L\([^"]*\).*/\1/p')")
  CUDART_SHARED=("-L$CUDA_LIB" "-Wl,-rpath,$CUDA_LIB" -lcudadevrt -lcudart)
  CUDART_STATIC=("-L$CUDA_LIB" -lcudadevrt -lcudart_static -lrt -lpthread -ldl)
}

# Asking the driver is slow, so child processes inherit the answer. GPU_ARCH= (empty) hides the GPU.
if [[ ! -v GPU_ARCH ]]; then
  GPU_ARCH=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2> /dev/null |
    sed -n '1s/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p') || true
  export GPU_ARCH
fi
ARCH=${GPU_ARCH:-sm_90}

NVCC=$("$ROOT/scripts/find-nvcc") || return
use_toolkit "$NVCC"
export CUDASEP_BIN=${CUDASEP_BIN:-$ROOT/build/bin}
PATH=$CUDASEP_BIN:$PATH
