#!/usr/bin/env bats
# Modules that use each other at random, linked in parts and whole. The generator knows which must stay together.
# CUDASEP_SEEDS='5 6 7' tries other graphs.
# bats file_tags=slow
load ../helpers

MODULES=8

tie() { TIES+="$1 $2"$'\n'; }
# tie_through NAME MODULE: all modules that name one thing are tied.
tie_through() { tie "${FIRST_USER[$1]:=$2}" "$2"; }

write_header() {
  local n
  echo 'struct Base { __device__ virtual int value() const = 0; };
template <int N> struct Derived : Base { __device__ int value() const override { return N; } };
inline __device__ __noinline__ int ask(const Base *object) { return object->value(); }
inline __device__ int weak0, weak1, weak2;
template <class T> __global__ void everyones(T *out) { *out += 5; }
extern __device__ int (*slot)(int);'
  for ((n = 0; n < MODULES; n++)); do
    echo "extern __device__ int variable$n; extern __device__ const int table${n}[2];"
    echo "__device__ int pure$n(int), counting$n(), uploaded$n(); __global__ void child$n(int *); void run$n(int *);"
  done
}

# Sets STATEMENT to a statement of module $1's kernel.
draw_use() {
  local other=$((RANDOM % MODULES))
  case $((RANDOM % 17)) in
    0) STATEMENT="sum += variable$other += 3;"; tie "$1" $other ;;
    1) STATEMENT="sum += counting$other();"; tie "$1" $other ;;
    2) STATEMENT="sum += weak$((other % 3)) += 7;"; tie_through weak$((other % 3)) "$1" ;;
    3) STATEMENT="sum += slot(sum); slot = pure$1;"; tie "$1" 0; POINTED[$1]=yes ;;
    4) STATEMENT="{ Derived<$1> object; sum += ask(&object); }"; tie "$1" 0 ;;
    5) STATEMENT="child$other<<<1, 1>>>(out);"; tie "$1" $other; tie_through runtime "$1" ;;
    6 | 7 | 8) STATEMENT="sum += table${other}[sum & 1];" ;;
    9) STATEMENT="sum += uploaded$other();"; tie "$1" $other ;;
    10 | 11) # one address for all
      STATEMENT="{ auto kept = (const int **)(out + 2); sum += *kept == table$((other % 2)); *kept = table$((other % 2)); }"
      tie "$1" $((other % 2)) ;;
    *) STATEMENT="sum += pure$other(sum);"; CALLS+="$1 $other"$'\n' ;;
  esac
}

write_module() {
  local first
  draw_use "$1"
  first=$STATEMENT
  draw_use "$1"
  echo "#include \"graph.cuh\"
__device__ int variable$1 = $1;
__device__ const int table$1[2] = {$1, 9};
static __device__ int calls;
namespace rocket { static __constant__ int thrust; }
__device__ int uploaded$1() { return rocket::thrust; }
static __device__ int same(int value) { return value; }
__device__ __noinline__ int pure$1(int value) { return same(value) % 13 + $1; }
__device__ int counting$1() { return ++calls; }
__global__ void child$1(int *out) { atomicAdd(out, 1000); }
__global__ void kernel$1(int *out) { int sum = 1; $first $STATEMENT atomicAdd(out, sum); }
void run$1(int *out) { int value = 40 + $1; cudaMemcpyToSymbol(rocket::thrust, &value, 4); kernel$1<<<1, 1>>>(out); everyones<<<1, 1>>>(out); }"
  (($1)) || echo '__device__ int (*slot)(int) = same;'
}

write_program() {
  local n caller callee
  declare -gA FIRST_USER=() POINTED=()
  RANDOM=$1 TIES='' CALLS=''
  write_header > graph.cuh
  for ((n = 0; n < MODULES; n++)); do write_module $n > m$n.cu; done
  # A direct call of a function whose address is taken counts as a use of pointers too.
  while read -r caller callee; do [[ ! $callee || ! ${POINTED[$callee]-} ]] || tie "$caller" 0; done <<< "$CALLS"
  {
    echo '#include <cstdio>
#include <cuda_runtime_api.h>'
    for ((n = 0; n < MODULES; n++)); do echo "void run$n(int *);"; done
    echo 'int main() { int *out, value = 0; cudaMalloc((void **)&out, 16); cudaMemset(out, 0, 16); for (int round = 0; round < 2; round++) {'
    for ((n = 0; n < MODULES; n++)); do echo "run$n(out); cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost); std::printf(\"%d \", value);"; done
    echo '} return cudaGetLastError(); }'
  } > main.cpp
}

# has_every_tie PARTS: one a line.
has_every_tie() {
  local a b
  while read -r a b; do
    [[ ! $a ]] || grep "m$a.o" <<< "$1" | grep -q "m$b.o" || { echo "m$a and m$b were parted"; return 1; }
  done <<< "$TIES"
}

try_seed() {
  local parts
  cd "$(mktemp -d "$BATS_TEST_TMPDIR/$1.XXX")" || return
  write_program "$1"
  "$NVCC" -arch="$ARCH" -std=c++17 -dc -diag-suppress 177 m?.cu main.cpp
  "$NVCC" -arch="$ARCH" -cudart shared m?.o main.o -o whole
  run -0 cudasep-cc --cudasep-incremental --cudasep-explain -cudart shared m?.o main.o -o parted
  refute_contains "$output" "linking all"
  parts=$(grep 'a part of' <<< "$output")
  has_every_tie "$parts"
  PARTS=$((PARTS + $(wc -l <<< "$parts") - 1))
  cudasep check parted
  assert_equal "$(recorded ./parted | sed 's/ parted / /')" "$(recorded ./whole | sed 's/ whole / /')"
  if have_gpu; then assert_equal "$(./parted || echo failed)" "$(./whole)"; fi
}

@test "a link in parts keeps together what shares state, and on a GPU gives the whole link's values" {
  local seed
  export CUDASEP_CACHE=$BATS_TEST_TMPDIR/cache LD_LIBRARY_PATH=$CUDA_LIB
  PARTS=0
  for seed in ${CUDASEP_SEEDS:-1 2}; do try_seed "$seed"; done
  assert_differs "$PARTS" 0 # some were divided
}
