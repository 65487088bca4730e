#!/usr/bin/env bats
# inspect --kernels, graph --kernels and diff.
load ../helpers

# _library WORDS: one whose helper has a local array of that many words.
_library() {
  echo "__constant__ int table[100];
__device__ int helper(int n) {
  __shared__ int tile[64];
  volatile int v[$1];
  for (int i = 0; i < $1; i++) v[i] = i + n;
  tile[n] = n; __syncthreads();
  return v[n] + table[n] + tile[n + 1];
}
__device__ int descend(int n) { volatile int v[9]; v[n & 7] = n; return (n ? descend(n - 1) : 0) * v[1]; }" > helper.cu
  echo '__device__ int helper(int), descend(int);
static __device__ __noinline__ int between(int n) { return helper(n) + 1; }
static __global__ void calling(int *p) { *p = between(*p); }
__global__ void recursing(int *p) { *p = descend(*p); }
__global__ void alone(int *p) { *p = 1; }
void run(int *p) { calling<<<1, 1>>>(p); recursing<<<1, 1>>>(p); alone<<<1, 1>>>(p); }' > kernels.cu
  "$NVCC" -arch=sm_90 -rdc=true -Xcompiler -fPIC -shared helper.cu kernels.cu -Xnvlink -v -o libk.so 2> nvlink.log
}
library() { echo "$(once "kernels-$1" _library "$1")/libk.so"; }

# field KERNEL FILTER
field() { cudasep inspect --kernels --json "$(library 60)" | jq -r ".kernels[] | select(.kernel.name == \"$1\") | $2"; }

@test "the figures are nvlink's own" {
  need jq
  local symbol
  symbol=$(field 'calling(int*)' .kernel.symbol)
  assert_contains "$(grep -A1 -F "'$symbol'" "$(dirname "$(library 60)")/nvlink.log" | sed 's/used [0-9]* barriers, //')" \
    "$(field 'calling(int*)' '"used \(.registers) registers, \(.stack) stack, \(.shared) bytes smem, \(.constant) bytes cmem[0]"')"
  assert_equal "$(field 'recursing(int*)' '"\(.stack) \(.unknown_stack)"')" "null recursion"
}

@test "each figure comes with the calls that set it, and the calls across sources are listed" {
  need jq
  assert_equal "$(field 'calling(int*)' '[.chains.stack[].name] | join(" ")')" "between(int) helper(int)"
  assert_equal "$(field 'calling(int*)' '.chains.shared[-1].name')" "helper(int)::tile"
  assert_equal "$(field 'calling(int*)' '"\(.chains.constant[-1].name) \(.constant_variables)"')" "table 400"
  assert_equal "$(field 'calling(int*)' '.crossings[] | "\(.caller.source) \(.callee.source)"')" "kernels_cu helper_cu"
  assert_equal "$(field 'alone(int*)' '[.chains[][], .crossings[]] | length')" 0
  run -0 cudasep inspect --kernels "$(library 60)"
  assert_contains "$output" "stack: between(int) [kernels_cu] > helper(int) [helper_cu]"
  assert_contains "$output" "descend(int) [helper_cu] is recursive"
}

@test "the graph is valid DOT" {
  need dot
  run -0 dot -Tsvg <(cudasep graph --kernels "$(library 60)")
  assert_contains "$output" "across sources"
}

@test "diff shows what changed, and fails on request only for growth" {
  need jq
  run -0 cudasep diff "$(library 60)" "$(library 200)"
  assert_contains "$output" "sm_90: calling(int*) [kernels_cu]"
  assert_contains "$output" "1 of 3 kernels changed; 1 grew"
  run -1 cudasep diff --fail-on-growth --json "$(library 60)" "$(library 200)"
  assert_equal "$(jq '.changes[] | .new.stack - .old.stack' <<< "$output")" 560
  run -0 cudasep diff --fail-on-growth "$(library 60)" "$(library 60)"
  assert_contains "$output" "0 of 3 kernels changed"
}

@test "an object that is not linked yet is refused, with the cure" {
  compile_once "$BATS_TEST_TMPDIR/k.o" "$NVCC" -arch=sm_90 -dc "$(dirname "$(library 60)")/kernels.cu"
  run -2 cudasep inspect --kernels "$BATS_TEST_TMPDIR/k.o"
  assert_contains "$output" "name the library or program"
}
