#!/usr/bin/env bats
# inspect --kernels across libraries: the calls that cross, those that were inlined, and the constants that a
# late library reads by address.
load ../helpers

write_sources() {
  echo '__constant__ int scale, unread;
extern __constant__ const int fixed[4] = {1, 2, 3, 4};
__device__ int twice(int x) { return scale * x + fixed[x & 3]; }
__device__ __noinline__ int heavy(int x, int y) {
  __shared__ int tile[32];
  volatile int v[20];
  for (int i = 0; i < 20; i++) v[i] = i * x + y;
  tile[x] = y; __syncthreads();
  return v[x] + tile[y];
}
struct Shape { __device__ virtual int sides(); };
__device__ int Shape::sides() { return 3; }
__global__ void in_core(int *p) { *p = scale + unread; }
void run_core(int *p) { cudaMemcpyToSymbol(scale, p, 4); in_core<<<1, 1>>>(p); }' > core.cu
  echo '__device__ int twice(int), heavy(int, int), nearby(int);
struct Shape { __device__ virtual int sides(); };
struct Square : Shape { __device__ virtual int area() { return nearby(2); } };
__constant__ int own;
__global__ void calling(int *p) { *p = twice(*p) + heavy(p[1], p[2]) + nearby(own); }
__global__ void making(Shape **p) { *p = new Square; }
void run(int *p) { cudaMemcpyToSymbol(own, p, 4); calling<<<1, 1>>>(p); making<<<1, 1>>>(nullptr); }' > plugin.cu
  echo '__device__ int nearby(int x) { return x * x; }' > nearby.cu
  echo 'void run(int *); int main() { run(nullptr); }' > main.cpp
}

link() { cudasep-cc "${FLAGS[@]}" -cudart shared -L. -Xlinker "-rpath,$PWD" "$@"; }

# build FLAG...: joined libraries, and a program that stores their image.
build() {
  local FLAGS=("$@")
  export CUDASEP_ROLE=joined
  write_sources
  cudasep-cc "$@" -dc -fPIC core.cu plugin.cu nearby.cu && g++ -c main.cpp &&
    link -shared core.o -o libcore.so && link -shared plugin.o nearby.o -lcore -o libplugin.so &&
    link main.o -lplugin -lcore -o main
}

build_more() {
  local FLAGS=(-arch=sm_90)
  build "${FLAGS[@]}" && link -shared plugin.o nearby.o -o libloose.so &&
    CUDASEP_ROLE=private link -shared plugin.o nearby.o -lcore -o libimporting.so
}

build_optimized() {
  local FLAGS=(-arch=sm_90 -dlto)
  build "${FLAGS[@]}" && CUDASEP_ROLE=private link -shared plugin.o nearby.o core.o -o libprivate.so &&
    CUDASEP_ROLE=private link -shared plugin.o nearby.o -lcore -o libimporting.so || return
  mkdir edited
  sed 's/return 3/return 4/' core.cu > edited/core.cu
  (cd edited && cudasep-cc "${FLAGS[@]}" -dc -fPIC core.cu && link -shared core.o -o libcore.so)
}

setup() { need jq; }
enter_plain() { cd "$(once kernel-calls build_more)" || return; }
enter_optimized() { cd "$(once kernel-calls-lto build_optimized)" || return; }

# field KERNEL FILTER FILE...
field() {
  cudasep inspect --kernels --json "${@:3}" | jq -r ".kernels[] | select(.kernel.name | startswith(\"$1\")) | $2"
}
calls() { field "$1" '[.crossings[] | "\(.callee.name) \(.callee.library) \(.across_libraries) \(.inlined)"] | sort[]' "${@:2}"; }
constants() { field "$1" '[(.constants_by_address[] | "\(.name) \(.library)"), .always_by_address] | join(" ")' "${@:2}"; }

CALLS='heavy(int, int) libcore.so true false
nearby(int) null false false
twice(int) libcore.so true false'

@test "a joined plugin's calls are listed, across sources and across libraries" {
  enter_plain
  assert_equal "$(calls calling libplugin.so)" "$CALLS"
  run -0 cudasep inspect --kernels libplugin.so
  assert_contains "$output" "calls across libraries: twice(int) [core_cu in libcore.so]"
  assert_contains "$output" "calls across sources: nearby(int) [nearby_cu]"
  refute_contains "$output" in_core
}

@test "the figures that are estimated for a plugin are those of the image that a program stores" {
  enter_plain
  local figures='"\(.registers) \(.stack) \(.shared) \(.constant) \(.chains.registers[0].name)"'
  assert_equal "$(field calling .figures libplugin.so) $(field calling .figures main)" "estimated linked"
  assert_equal "$(field calling "$figures" libplugin.so)" "$(field calling "$figures" main)"
  assert_equal "$(field making "$figures" libplugin.so)" "$(field making "$figures" main)"
  assert_equal "$(field calling .file main) $(field in_core .file main)" "libplugin.so libcore.so"
  assert_equal "$(calls calling main)" "$CALLS"
}

@test "the entries of a vtable are no calls, in machine code or in PTX" {
  enter_plain
  assert_equal "$(field making '.crossings | length' libplugin.so main)" 0
  enter_optimized
  assert_equal "$(field making '"\(.arch) \(.crossings | length)"' libplugin.so)" "compute_90 0"
}

@test "only another library's writable constant is read by address" {
  enter_plain
  assert_equal "$(constants calling libplugin.so)" "scale libcore.so false"
  assert_equal "$(constants in_core main)" false
  assert_contains "$(cudasep inspect --kernels libplugin.so)" "read by address if opened late: scale [core_cu in libcore.so]"
}

@test "a private library that imports a function with state always reads its constant by address" {
  enter_plain
  assert_equal "$(calls calling libimporting.so)" "$CALLS"
  assert_equal "$(constants calling libimporting.so)" "scale libcore.so true"
  assert_contains "$(cudasep inspect --kernels libimporting.so)" "read by address: scale"
}

@test "a function that a plugin leaves to its process is found once that is named" {
  enter_plain
  run -0 cudasep inspect --kernels libloose.so
  assert_contains "$output" "undefined: twice(int)"
  assert_equal "$(field calling '"\(.figures) \(.registers)"' libloose.so)" "unknown null"
  assert_equal "$(calls calling libcore.so libloose.so)" "$CALLS"
  run -2 cudasep inspect libcore.so libloose.so
}

@test "a library that cannot be found is named, with the cure" {
  enter_plain
  local folder=$PWD
  cd "$BATS_TEST_TMPDIR"
  LC_ALL=C sed 's/libcore\.so/libgone.so/g' "$folder/libplugin.so" > libplugin.so
  run -0 cudasep inspect --kernels libplugin.so
  assert_contains "$output" "cannot find libgone.so"
  mkdir elsewhere
  cp "$folder/libcore.so" elsewhere/libgone.so
  assert_equal "$(field calling .figures --library-path elsewhere libplugin.so)" estimated
}

@test "with -dlto, a call is inlined only where the image that will run no longer makes it" {
  enter_optimized
  assert_equal "$(calls calling main)" 'heavy(int, int) libcore.so true false
nearby(int) null false true
twice(int) libcore.so true true'
  assert_contains "$(cudasep inspect --kernels main)" "inlined across libraries: twice(int) [core_cu in libcore.so]"
  assert_equal "$(calls calling libplugin.so)" "$(calls calling main)"
  assert_equal "$(field calling .registers libplugin.so)" "$(field calling .registers main)"
  assert_equal "$(calls calling libimporting.so)" "$(calls calling main)"
  assert_equal "$(calls calling libprivate.so)" 'heavy(int, int) null false false
nearby(int) null false true
twice(int) null false true'
}

@test "once the core is built again, no call is inlined, and check says so" {
  enter_optimized
  refute_contains "$(cudasep check libplugin.so)" stale-inlining
  assert_equal "$(calls calling --library-path edited libplugin.so)" "$CALLS"
  run -0 cudasep check --library-path edited libplugin.so
  assert_contains "$output" "libplugin.so has kernels with other libraries' functions inlined"
}

@test "the graph of a process is valid DOT, and marks the calls across libraries" {
  need dot
  enter_plain
  run -0 dot -Tsvg <(cudasep graph --kernels main)
  assert_contains "$output" "across libraries"
}
