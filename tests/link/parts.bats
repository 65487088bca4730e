#!/usr/bin/env bats
# --cudasep-incremental: the device link in parts, through a cache.
load fixture

in_parts() { CUDASEP_CACHE=$BATS_TEST_TMPDIR/cache CUDASEP_INCREMENTAL=1 "$@"; }

# Both example kernels in one library. Their common function has no state.
link_both() { in_parts cudasep-cc --cudasep-explain -cudart shared -shared a.o b.o common.o "$@" -o libboth.so; }
both_run() { g++ main.o -L. -lboth -o main && launches_from libboth.so libboth.so && cudasep check main; }

@test "modules that share only stateless code get an image each, and without the option one" {
  link_both
  assert_equal "$(images libboth.so)" 2
  both_run
  cudasep-cc -cudart shared -shared a.o b.o common.o -o libboth.so
  assert_equal "$(images libboth.so)" 1
}

@test "so they do by a bare -dlink, by cudasep-link and in a sealed archive" {
  in_parts cudasep-cc -dlink a.o b.o libcommon.a -o link.o
  g++ -shared a.o b.o link.o libcommon.a "${CUDART_SHARED[@]}" -o libboth.so
  assert_equal "$(images libboth.so)" 2
  both_run
  in_parts cudasep-link g++ -shared a.o b.o libcommon.a "${CUDART_SHARED[@]}" -o libboth.so
  assert_equal "$(images libboth.so)" 2
  both_run
  in_parts cudasep-cc -lib --cudasep-seal --cudasep-symbol-prefix=both a.o b.o common.o -o sealed.a
  g++ main.o sealed.a "${CUDART_SHARED[@]}" -o main
  launches_from main main
}

@test "parts are compressed, as fatbinary does with a large image, unless the line says otherwise" {
  need jq
  local compressed='[.units[] | select(.kind == "image").architectures[] | .stored_size < .size] | @text'
  link_both
  assert_equal "$(cudasep inspect --json libboth.so | jq -r "$compressed")" "[true,true]"
  link_both -no-compress
  assert_equal "$(cudasep inspect --json libboth.so | jq -r "$compressed")" "[false,false]"
}

@test "a variable ties its users together, and --cudasep-explain names it" {
  module common.o <<< '__device__ int offset = 123; __device__ int add_offset(int value) { return value + offset; }'
  run -0 link_both
  assert_contains "$output" "a part of 3 modules: a.o, b.o, common.o"
  assert_contains "$output" "tied together by the variable offset, which 3 of them reach"
  both_run
  module common.o <<< '__device__ const int offsets[] = {123, 123};
__device__ int add_offset(int value) { return value + offsets[value & 1]; }'
  run -0 link_both
  assert_contains "$output" "a part of 1 module: b.o"
  both_run
}

# parts_with COMMON: how many images the library has, where common.o is that.
parts_with() {
  module common.o <<< "$1"
  link_both 2> /dev/null
  images libboth.so
}

@test "a variable is copied only if nobody can tell, whatever its name" {
  local use='__device__ int add_offset(int value)' list='struct Node { const Node *next; }; __device__ const Node nil = {};'
  assert_equal "$(parts_with "static __device__ int table[2] = {1, 2}; $use { return table[value & 1]; }")" 2
  assert_equal "$(parts_with "$use { printf(\"%s\", \"text\"); return value; }")" 2
  assert_equal "$(parts_with "$list $use { return *(const Node **)(size_t)value == &nil; }")" 1
  assert_equal "$(parts_with "$list $use { *(const Node **)(size_t)value = &nil; return 0; }")" 1
  assert_equal "$(parts_with "$list $use { return (size_t)&nil % 1024; }")" 1
  assert_equal "$(parts_with "$use { *(const char **)(size_t)value = \"text\"; return 0; }")" 1
  assert_equal "$(parts_with "__device__ const int table[2] = {1, 2}; $use { return table[value & 1]; }
void *where() { void *address; cudaGetSymbolAddress(&address, table); return address; }")" 1
  assert_equal "$(parts_with "namespace thrust { static __constant__ int seq; } $use { return thrust::seq; }
void set(int value) { cudaMemcpyToSymbol(thrust::seq, &value, 4); }")" 1
  assert_equal "$(parts_with "static __device__ int mrg32k3aM1, a\$b; $use { return ++mrg32k3aM1 + ++a\$b; }")" 1
}

@test "a weak variable that host code names is in one image, with every module that defines it" {
  local header='template <class T> __device__ T setting; template <class T> __global__ void read_it(T *out) { *out = setting<T>; }'
  module sets.o <<< "$header"' void set(int value) { cudaMemcpyToSymbol(setting<int>, &value, sizeof value); }'
  module reads.o <<< "$header"' void get(int *out) { read_it<<<1, 1>>>(out); }'
  run -0 link_both sets.o reads.o
  assert_contains "$output" "a part of 2 modules: sets.o, reads.o"
}

@test "an inline table that only a header's unused function names ties nothing, as with cuRAND" {
  ((CUDA_MAJOR >= 13)) || skip "needs hidden shadows"
  local header='inline __constant__ int table[2] = {1, 2}; static inline int *unused() { return table; }'
  module one.o -std=c++17 <<< "$header"' __global__ void one(int *out) { *out = table[*out]; }'
  module two.o -std=c++17 <<< "$header"' __global__ void two(int *out) { *out = table[*out]; }'
  run -0 link_both one.o two.o
  assert_contains "$output" "a part of 1 module: two.o"
}

@test "host code that touches a managed variable stays with it, and code that looks into modules keeps the link whole" {
  module owns.o <<< '__managed__ int total;'
  module touches.o <<< 'extern __managed__ int total; int get() { return total; }'
  run -0 link_both owns.o touches.o
  assert_contains "$output" "a part of 2 modules: owns.o, touches.o"
  echo 'int cuFuncGetModule(); int look(void) { return cuFuncGetModule(); }' | cc -fPIC -x c -c - -o looks.o
  run -0 link_both looks.o
  assert_contains "$output" "one part: looks.o calls cuFuncGetModule"
  echo 'void *find(const char *); void *look(void) { return find("cuKernelGetLibrary"); }' | cc -fPIC -x c -c - -o looks.o
  run -0 link_both looks.o
  assert_contains "$output" "one part: looks.o names cuKernelGetLibrary"
}

@test "an edit relinks its part alone, and the bytes are those of a cold link" {
  link_both
  module b.o <<< '#include "result.cuh"
__device__ int add_offset(int value);
__global__ void compute_b(int *result) { *result = add_offset(320) + 1; }
EXPORT int run_b() { return result_of([](int *result) { compute_b<<<1, 1>>>(result); }); }'
  run -0 link_both
  assert_contains "$output" "1 of 2 parts came from the cache"
  both_run
  mv libboth.so warm.so
  in_parts cudasep cache --clear
  run -0 link_both
  assert_contains "$output" "0 of 2 parts came from the cache"
  cmp libboth.so warm.so
}

@test "many small parts are joined, and an edit still relinks one" {
  local n
  echo '__device__ int add_offset(int); __global__ void k_XX(int *p) { *p = add_offset(EDIT); } void run_XX(int *p) { k_XX<<<1, 1>>>(p); }' > XX.cu
  for n in 1 2; do cudasep-cc -gencode "arch=compute_${ARCH#sm_},code=$ARCH" -no-compress -dc -fPIC -DEDIT=$n XX.cu -o $n.seed; done
  for n in {10..41}; do LC_ALL=C sed "s/_XX/_$n/g" 1.seed > "small$n.o"; done
  run -0 in_parts cudasep-cc --cudasep-explain -shared small*.o common.o -o libsmall.so
  assert_contains "$output" "0 of 8 parts"
  cudasep check libsmall.so
  LC_ALL=C sed s/_XX/_20/g 2.seed > small20.o
  run -0 in_parts cudasep-cc --cudasep-explain -shared small*.o common.o -o libsmall.so
  assert_contains "$output" "7 of 8 parts"
}

@test "other flags do not get the cache's image, and another folder does" {
  link_both
  run -0 link_both -Xfatbin -compress-all
  assert_contains "$output" "0 of 2 parts"
  mkdir elsewhere
  mv ./*.o elsewhere
  cd elsewhere
  run -0 link_both
  assert_contains "$output" "2 of 2 parts"
}

@test "a damaged entry, or a cache that cannot be written, costs only time" {
  local entry
  link_both
  mv libboth.so first.so
  for entry in "$BATS_TEST_TMPDIR"/cache/*; do printf X | dd of="$entry" bs=1 seek=40 conv=notrunc status=none; done
  truncate -s 10 "$entry"
  link_both
  cmp libboth.so first.so
  rm -r "$BATS_TEST_TMPDIR/cache"
  touch "$BATS_TEST_TMPDIR/cache"
  run -0 link_both
  assert_equal "$(grep -c 'cannot write to the cache' <<< "$output")" 1
  cmp libboth.so first.so
}

@test "links share a cache at once, which keeps to its limit and leaves other files alone" {
  need jq
  local n jobs=()
  mkdir "$BATS_TEST_TMPDIR/cache"
  touch "$BATS_TEST_TMPDIR/cache/notes"
  for n in 1 2 3 4; do
    CUDASEP_CACHE_SIZE=4K in_parts cudasep-cc -dlink a.o b.o common.o -o $n.o &
    jobs+=($!)
  done
  for n in "${jobs[@]}"; do wait "$n"; done
  for n in 2 3 4; do cmp 1.o $n.o; done
  assert_equal "$(in_parts cudasep cache --json | jq '.bytes <= 4096')" true
  assert_contains "$(in_parts cudasep cache --clear)" "entries: 0"
  assert_equal "$(ls "$BATS_TEST_TMPDIR/cache")" notes
  refused CUDASEP_CACHE_SIZE "no size" -- in_parts env CUDASEP_CACHE_SIZE=lots cudasep-cc -dlink a.o common.o -o out.o
}

@test "errors are those of the whole link" {
  module twice.o <<< '__device__ int add_offset(int value) { return value; }'
  refused "Multiple definition" -- link_both twice.o
  module lacks.o <<< '__device__ int nowhere(); __global__ void user() { nowhere(); } void run() { user<<<1, 1>>>(); }'
  refused "Undefined reference" "nowhere()" -- link_both lacks.o
}

@test "the stub comes from the cache, unless its modules or its flags may have changed it" {
  compiles() { in_parts cudasep-cc -v -dlink "$@" -o out.o 2>&1 | grep -c 'running.*cudasep-stub.c.*-ffreestanding$' || true; }
  assert_equal "$(compiles a.o common.o)" 1
  cp out.o cold.o
  assert_equal "$(compiles a.o common.o)" 0
  cmp out.o cold.o
  assert_equal "$(compiles a.o b.o common.o)" 1
  assert_equal "$(compiles a.o common.o -Xcompiler -fno-plt)" 1
  for _ in 1 2; do assert_equal "$(compiles a.o common.o -Xcompiler -fstack-usage)" 1; done
}

# bats test_tags=slow
@test "with -dlto, the compile keeps what shows the parts" {
  local flags=("-gencode=arch=compute_${ARCH#sm_},code=lto_${ARCH#sm_}" -dc -Xcompiler -fPIC "$EXAMPLE"/{a,b,common}.cu)
  need_device_lto
  LD_LIBRARY_PATH+=:$CUDA_LIB
  "$NVCC" "${flags[@]}"
  run -0 link_both -dlto -arch="$ARCH"
  assert_contains "$output" "one part: a.o has only code for -dlto"
  in_parts cudasep-cc "${flags[@]}"
  link_both -dlto -arch="$ARCH"
  assert_equal "$(images libboth.so)" 2
  both_run
  mv libboth.so first.so
  in_parts cudasep cache --clear
  link_both -dlto -arch="$ARCH"
  cmp libboth.so first.so
}

@test "a joined program stores its image in parts" {
  export CUDASEP_ROLE=joined
  cudasep-cc -cudart shared -shared common.o -o libcore.so
  in_parts cudasep-link g++ main.o a.o b.o -L. -lcore -o main
  assert_equal "$(images main)" 2
  launches_from main main
  refute_contains "$(cudasep check main)" stale
}

@test "check sees a stale link in parts" {
  in_parts cudasep-cc -dlink a.o b.o common.o -o link.o
  cudasep-cc -arch="$ARCH" -dc -fPIC -G "$EXAMPLE/common.cu"
  g++ -shared a.o b.o common.o link.o "${CUDART_SHARED[@]}" -o libboth.so
  run -1 cudasep check libboth.so
  assert_contains "$output" "[stale-device-link]"
}

# bats test_tags=slow
@test "a long link shows its progress on a terminal, and nowhere else" {
  need script
  fake_nvlink <<< 'sleep 3.5'
  run -0 in_parts script -qec 'cudasep-cc -dlink a.o b.o common.o -o link.o' /dev/null
  assert_contains "$output" "linking device code: 0 of 2 parts"
  in_parts cudasep cache --clear
  run -0 in_parts cudasep-cc -dlink a.o b.o common.o -o link.o
  assert_equal "$output" ""
}

@test "cudasep.mk links in parts, a group too" {
  printf '%s\n' "CUDASEP_ARCHS := ${ARCH#sm_}" 'CUDASEP_INCREMENTAL := 1' 'CUDASEP_SHARED := both a b' 'CUDASEP_GROUPS := hub' \
    'both_SOURCES := a.o b.o common.o' 'a_SOURCES := a.o common.o' 'b_SOURCES := b.o' 'hub_MEMBERS := a b' \
    "include $ROOT/mk/cudasep.mk" > Makefile
  CUDASEP_CACHE=$PWD/cache make -s
  cp build/lib/*.so .
  assert_equal "$(images libboth.so) $(images libhub.so)" "2 2"
  both_run
  g++ main.o -L. -la -lb -Wl,-rpath-link,. -o main
  launches_from libhub.so libhub.so
  cudasep check main
}

# bats test_tags=slow
@test "so does the CMake module" {
  need cmake
  printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(both CUDA)' 'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' \
    "add_library(both SHARED $EXAMPLE/a.cu $EXAMPLE/b.cu $EXAMPLE/common.cu)" > CMakeLists.txt
  cmake -B build -DCMAKE_PROJECT_INCLUDE="$ROOT/integrations/cudasep.cmake" -DCUDASEP_INCREMENTAL=1 \
    -DCMAKE_CUDA_ARCHITECTURES="${ARCH#sm_}" -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared
  CUDASEP_CACHE=$PWD/cache cmake --build build
  cp build/libboth.so .
  assert_equal "$(images libboth.so)" 2
  both_run
}
