#!/usr/bin/env bats
# Contents, and what the command names, decide a link: not files' times, not other files, not spelling.
# shellcheck disable=SC2153 # NVCC is set by the helpers
load fixture

# valued OUT VALUE FLAG...: by plain nvcc, and always with one module id.
valued() {
  echo '__constant__ int table[2]; __global__ void k(int *p) { *p = VALUE; } void run(int *p) { k<<<1, 1>>>(p); }' > k.cu
  "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -dc "-DVALUE=$2" "${@:3}" k.cu -o "$1"
}
nvcc_dlink() { "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -dlink "$@"; }

@test "a device link of nvcc's is judged by its code, whatever its time and wherever it lies" {
  valued k.o 'table[0]'
  nvcc_dlink k.o -o old.o
  touch -d yesterday old.o
  cudasep-link g++ -shared k.o old.o -o current.so
  assert_equal "$(image_of current.so)" "$(image_of old.o)"
  valued k.o 'table[1]'
  touch -d tomorrow old.o
  ar rcs libold.a old.o
  g++ -shared k.o old.o -o control.so
  assert_equal "$(image_of control.so)" "$(image_of old.o)"
  for link in old.o libold.a; do
    cudasep-link g++ -shared k.o $link -o new.so
    assert_differs "$(image_of new.so)" "$(image_of old.o)"
  done
}

@test "a device link that is made again keeps -dlto" {
  need_device_lto
  local both=("-gencode=arch=compute_${ARCH#sm_},code=lto_${ARCH#sm_}")
  valued k.o 1 "${both[@]}"
  nvcc_dlink -dlto k.o -o nvcc.o
  cudasep-cc -arch="$ARCH" -dlink -dlto k.o -o cudasep.o
  nvcc_dlink k.o -o plain.o
  valued k.o 2 "${both[@]}"
  for link in nvcc.o:1 cudasep.o:1 plain.o:0; do
    run -0 cudasep-link g++ -v -shared k.o "${link%:*}" -o libk.so
    assert_equal "$link: $(grep 'nvlink ' <<< "$output" | tail -n 1 | grep -c -- -dlto)" "$link: ${link#*:}"
  done
}

@test "modules that differ only in whom they call are different code" {
  local cc=(cudasep-cc -arch="$ARCH" -cudart shared -fPIC)
  module ops.o <<< '__device__ int add(int x) { return x + 1; } __device__ int sub(int x) { return x - 1; }'
  module user.o <<< '__device__ int api(int); __global__ void k(int *p) { *p = api(*p); } int main() { k<<<1, 1>>>(0); }'
  echo '__device__ int add(int), sub(int); __device__ int api(int x) { return OP(x); }' > api.cu
  "${cc[@]}" -rdc=true -DOP=add -shared api.cu ops.o -o libapi.so
  "${cc[@]}" user.o -L. -lapi -o user
  "${cc[@]}" -rdc=true -DOP=add -Xcompiler -g -shared api.cu ops.o -o libapi.so
  cudasep check user
  "${cc[@]}" -rdc=true -DOP=sub -shared api.cu ops.o -o libapi.so
  run -1 cudasep check user
  assert_contains "$output" stale-import
}

@test "a library that the line does not name changes nothing" {
  cudasep-cc -dlink a.o common.o -o clean.o
  g++ -shared common.o -o libstray.so
  mkdir again
  cudasep-cc -dlink a.o common.o -o again/clean.o
  cmp clean.o again/clean.o
}

@test "an import has state if any source of its library writes what it reads" {
  local level='inline __device__ int &level() { static int value = 1; return value; }'
  module get.o <<< "$level __device__ int get_level() { return level(); }"
  module set.o <<< "$level __global__ void set(int value) { level() = value; }"
  module user.o <<< '__device__ int get_level(); __global__ void k(int *out) { *out = get_level(); } int main() { k<<<1, 1>>>(0); }'
  module uploaded.o <<< '__constant__ const int level[2] = {1, 2}; __device__ int get_level() { return level[threadIdx.x]; }
void set(int *values) { cudaMemcpyToSymbol(level, values, 8); }'
  cudasep-cc -shared get.o -o libcore.so
  cudasep-cc user.o -L. -lcore -o main
  cudasep-cc -shared get.o set.o -o libcore.so
  refused "level()::value" -- cudasep-cc user.o -L. -lcore -o other
  cudasep-cc -shared uploaded.o -o libcore.so
  refused "device variable level" -- cudasep-cc user.o -L. -lcore -o other
}

@test "a switch is read in any spelling, and one that means nothing is refused" {
  for value in 0 no NO Off False '"off"' $'no\r'; do
    assert_equal "$value$(CUDASEP_EXPLAIN=$value cudasep-cc -dlink a.o common.o -o out.o 2>&1)" "$value"
  done
  for value in 1 Yes ON ' true '; do
    assert_contains "$(CUDASEP_EXPLAIN=$value cudasep-cc -dlink a.o common.o -o out.o 2>&1)" "device link: a.o"
  done
  CUDASEP_INCREMENTAL=maybe refused "CUDASEP_INCREMENTAL: 'maybe'" -- cudasep-cc -dlink a.o common.o -o other.o
}

@test "an object with several .init_array sections registers first, and stays well formed" {
  need clang++
  local source='__global__ void early() {} int seed() { early<<<1, 1>>>(); return 1; }
inline int id = seed(); int main() {}'
  compile plain.o "$NVCC" -ccbin clang++ -std=c++17 -arch="$ARCH" -dc <<< "$source"
  "$NVCC" -arch="$ARCH" -cudart shared plain.o -o control
  assert_equal "$(reached ./control)" UNREGISTERED
  cudasep-link g++ plain.o "${CUDART_SHARED[@]}" -o main
  assert_equal "$(reached ./main)" main
  module joined.o --cudasep-role=joined -ccbin clang++ -std=c++17 <<< "$source"
  run -0 ld -r joined.o -o partial.o
  assert_equal "$output" ""
}

@test "a link from sources writes the dependency files that nvcc does" {
  for compiler in "$NVCC" cudasep-cc; do
    mkdir -p "${compiler##*/}/out"
    echo '__global__ void k() {} int main() {}' > "${compiler##*/}/k.cu"
    env -C "${compiler##*/}" "$compiler" -arch="$ARCH" -rdc=true -MMD -MP k.cu -o out/program
    env -C "${compiler##*/}" "$compiler" -arch="$ARCH" -rdc=true -MMD k.cu
  done
  for file in out/program.d k.d; do cmp nvcc/$file cudasep-cc/$file; done
}

@test "compact relocations are read" {
  need clang-22 lld
  echo 'int run_a(void); int relay(void) { return run_a(); } int entry(void) { return relay(); }' > relay.c
  clang-22 -fPIC -fsemantic-interposition -ffunction-sections -Wa,--crel,--allow-experimental-crel -c relay.c
  assert_contains "$(readelf -SW relay.o)" .crel.text
  run -0 cudasep-cc --cudasep-explain -dlink a.o common.o relay.o -o a.dlink.o
  assert_contains "$output" "binding entry locally"
}
