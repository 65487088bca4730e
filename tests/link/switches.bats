#!/usr/bin/env bats
# Options and settings that change one thing each.
load fixture

@test "--cudasep-share-file and --export-dynamic-symbol leave to the loader what the rule would bind" {
  module set.o <<< '__constant__ int table; bool is_set;
void set_once(int value) { if (!is_set) cudaMemcpyToSymbol(table, &value, sizeof value), is_set = true; }'
  bound() { cudasep-link --cudasep-explain g++ -shared set.o "$@" -o libt.so || return; left_to_rival libt.so | grep -cx is_set; }
  assert_equal "$(bound 2> /dev/null)" 0
  assert_equal "$(bound --cudasep-share-file=set.o 2> /dev/null)" 1
  assert_equal "$(bound -Wl,--export-dynamic-symbol=is_set 2> /dev/null)" 1
}

@test "--cudasep-fallback is taken only where device code is missing without it" {
  cudasep-cc -shared a.o --cudasep-fallback=libcommon.a -o liba.so
  assert_contains "$(cudasep inspect liba.so)" common_cu
  module alone.o <<< '__global__ void alone() {}'
  cudasep-cc -shared alone.o --cudasep-fallback=libcommon.a -o liba.so
  refute_contains "$(cudasep inspect liba.so)" common_cu
}

@test "-Bstatic picks the archive beside a shared library, and the sysroot is searched" {
  mkdir -p root/usr/lib
  mv libcommon.a root/usr/lib
  cc -shared -x c /dev/null -o root/usr/lib/libcommon.so
  for_both cudasep-link ld -shared %.o --sysroot="$PWD/root" -L=/usr/lib -Bstatic -lcommon -Bdynamic \
    -L"$CUDA_LIB" -lcudart --defsym=__dso_handle=0 -o lib%.so
  refute_contains "$(readelf -d liba.so)" libcommon
  assert_contains "$(cudasep inspect liba.so)" common_cu
}

@test "a kernel's handle from the runtime keeps the link in one part" {
  echo 'int cudaGetFuncBySymbol(); int look(void) { return cudaGetFuncBySymbol(); }' | cc -fPIC -x c -c - -o looks.o
  run -0 cudasep-cc --cudasep-incremental --cudasep-explain -shared a.o b.o common.o looks.o -o libt.so
  assert_equal "$(images libt.so)" 1
  cudasep-cc --cudasep-incremental -shared a.o b.o common.o -o libt.so
  assert_equal "$(images libt.so)" 2
}

@test "the cache lies under XDG_CACHE_HOME, or else under HOME" {
  unset CUDASEP_CACHE
  XDG_CACHE_HOME=$PWD/caches cudasep-cc --cudasep-incremental -dlink a.o common.o -o link.o
  XDG_CACHE_HOME='' HOME=$PWD/home cudasep-cc --cudasep-incremental -dlink a.o common.o -o link.o
  assert_equal "$(find . -name '*.cudasep1' -printf '%h\n' | sort -u | xargs)" "./caches/cudasep ./home/.cache/cudasep"
}

# bats test_tags=slow
@test "a large input gives nvlink huge pages unless the user has tunables, and is past check's limit" {
  module large.o <<< '__device__ char large[17 << 20] = {1}; __global__ void use(char *p) { *p = large[*p]; }
void run(char *p) { use<<<1, 1>>>(p); }'
  cudasep-cc -Xfatbin -compress-all -shared large.o -o libt.so
  assert_contains "$(cudasep check libt.so)" "[not-checked]"
  module large.o -no-compress <<< '__device__ char large[2 << 20] = {1};'
  fake_nvlink << 'END'
echo "tunables: $GLIBC_TUNABLES" >&2
END
  assert_contains "$(cudasep-cc -dlink large.o -o link.o 2>&1)" hugetlb
  assert_equal "$(GLIBC_TUNABLES=glibc.malloc.check=0 cudasep-cc -dlink large.o -o link.o 2>&1)" "tunables: glibc.malloc.check=0"
}

@test "both programs print the version, and inspect's JSON has the fields that the manual lists" {
  need jq
  assert_contains "$(cudasep-cc --cudasep-version)" "$(< "$ROOT/VERSION")"
  assert_contains "$(cudasep-link --cudasep-version)" "$(< "$ROOT/VERSION")"
  shared cudasep-cc common.o
  assert_equal "$(cudasep inspect --json liba.so | jq -r 'keys | join(" ")')" \
    "file imports joined kind linked_modules runtime stores_image units version"
}

@test "repair binds what --own names, and leaves what --share names" {
  plain_objects
  echo 'int one(void) { return 1; } int two(void) { return 2; } int sum(void) { return one() + two(); }' | cc -fPIC -x c -c - -o sum.o
  shared "$NVCC" common.o sum.o
  protected() { cudasep repair "$@" liba.so -o fixed.so >&2 || return; readelf -W --dyn-syms fixed.so | awk '/PROTECTED/ { print $8 }' | sort | xargs; }
  assert_equal "$(protected --own one --own 't?o')" "one two"
  assert_equal "$(protected --own one --own 't?o' --share two)" one
}

# bats test_tags=slow
@test "where all that is compiled is hidden, code for -flto is bound from a look at the output" {
  module launch.o -Xcompiler -fvisibility=hidden <<< '__global__ void kernel() {} void launch() { kernel<<<1, 1>>>(); }'
  echo 'void launch(); __attribute__((noinline)) void step() { launch(); } void run() { step(); }' | g++ -O2 -flto -fPIC -x c++ -c - -o host.o
  run -0 cudasep-link --cudasep-explain g++ -shared launch.o host.o -o libt.so
  assert_contains "$output" "linking again"
  assert_contains "$(preemptible libt.so)" step
  assert_equal "$(left_to_rival libt.so | grep -c step)" 0
}
