#!/usr/bin/env bats
# What cudasep has no reason to touch stays as the host's tools would leave it.
# shellcheck disable=SC2153 # NVCC is set by the helpers
load fixture

@test "a joined library's headers and symbols are read-only, and no segment is both writable and executable" {
  CUDASEP_ROLE=joined shared cudasep-cc common.o
  # shellcheck disable=SC2016 # awk's fields
  run -0 awk '$1 == "LOAD" { print $7 ($8 == "E" ? "E" : "") }' <(readelf -lW liba.so)
  assert_differs "${lines[0]}" RW
  refute_contains "$output" WE
}

@test "a pipe that only has the numbers of make's jobserver is not read" {
  mkfifo pipe
  exec 7<> pipe 8<> pipe
  printf abcdefgh >&8
  MAKEFLAGS=' -j4 --jobserver-auth=7,8' cudasep-cc --cudasep-incremental -t4 -shared a.o b.o common.o -o libt.so
  read -rN 8 -t 1 data <&7
  exec 7>&- 8>&-
  assert_equal "$data" abcdefgh
}

@test "an object with clang's profile of calls links" {
  need clang++
  printf '%s\n' '.globl work; work: ret' '.cg_profile work, run_a, 9' | clang++ -Wa,--noexecstack -x assembler -c - -o work.o
  assert_contains "$(readelf -SW work.o)" .llvm.call-graph-profile
  cudasep-link g++ -shared work.o a.o common.o -o liba.so
}

@test "section groups of one name that are not COMDAT are both kept, and both read" {
  [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
  local in_group='__attribute__((section(".text.grouped,\"axG\",@progbits,same #")))'
  echo "$in_group int other(void) { return 0; }" | cc -fPIC -x c -c - -o first.o
  echo "int run_a(void); $in_group int relay(void) { return run_a(); } int entry(void) { return relay(); }" |
    cc -fPIC -x c -c - -o second.o
  cudasep-link g++ -shared first.o second.o a.o common.o -o liba.so
  assert_contains "$(preemptible liba.so)" relay
  assert_equal "$(left_to_rival liba.so | grep -c relay)" 0
}

@test "a library keeps the marks of -fcf-protection" {
  [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
  module marked.o -Xcompiler -fcf-protection <<< '__constant__ int table; __global__ void k(int *p) { *p = table; }
void run(int *p) { cudaMemcpyToSymbol(table, p, 4); k<<<1, 1>>>(p); }'
  for role in private joined; do
    # Some systems' start files lack the marks.
    CUDASEP_ROLE=$role cudasep-link g++ -shared -nostdlib marked.o -Wl,--defsym=__dso_handle=0 "${CUDART_SHARED[@]}" -o libt.so
    assert_contains "$(readelf -n libt.so)" "IBT, SHSTK"
  done
}

@test "-Xnvlink flags of nvcc's device link hold for the image that takes its place" {
  ((CUDA_MAJOR >= 13)) || skip "needs CUDA 13, which records them"
  module deep.o <<< '__device__ int fib(int x) { return x < 2 ? 1 : fib(x - 1) + fib(x - 2); } __global__ void k(int *p) { *p = fib(*p); }'
  link() {
    "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -dlink "$@" deep.o -o link.o 2> /dev/null
    cudasep-link --cudasep-role=joined g++ -shared deep.o link.o -o libt.so 2>&1
  }
  assert_contains "$(link)" "Stack size"
  assert_equal "$(link -Xnvlink -suppress-stack-size-warning | grep -c 'nvlink warning')" 0
}

@test "a program stores no code of a joined library that --as-needed drops" {
  export CUDASEP_ROLE=joined
  module core.o <<< '__device__ int count; __device__ int next() { return ++count; }'
  cudasep-cc -cudart shared -shared core.o -o libcore.so
  for name in used spare; do
    module $name.o <<< "__device__ int next(); __global__ void ${name}_kernel(int *p) { *p = next(); } void $name() {}"
    cudasep-cc -cudart shared -shared $name.o -L. -lcore -o lib$name.so
  done
  echo 'void used(); int main() { used(); }' | g++ -x c++ -c - -o main.o
  cudasep-link g++ main.o -L. -Wl,--as-needed -lused -lspare -lcore -o main
  refute_contains "$(cudasep check main) $(cudasep inspect --kernels main)" spare
  refute_contains "$(cudasep check main)" stale-stored-image
  cudasep-link g++ main.o -L. -Wl,--no-as-needed -lused -lspare -lcore -o main
  assert_contains "$(cudasep inspect --kernels main)" spare_kernel
}

# bats test_tags=slow
@test "an object may have any number of sections around ELF's limit of 65,280" {
  local count
  printf '%s\n' '__constant__ int table; __global__ void k() {} int main() { int one = 1;' \
    'cudaMemcpyToSymbol(table, &one, 4); k<<<1, 1>>>(); }' > k.cu
  "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -dc k.cu
  pad() {
    seq -f '.section .rodata.%g, "a"; .byte 0' "$1" | as --noexecstack -o padding.o
    ld -r k.o padding.o -o padded.o
  }
  for count in 65270 65276 65277 65278 65279 65280 65281; do
    pad 100
    pad $((count - $(readelf -h padded.o | awk '/Number of section headers/ { print $NF }') + 100))
    cudasep-link g++ -shared padded.o "${CUDART_SHARED[@]}" -o libt.so
    cc -L. -lt -o main
    assert_equal "$(reached ./main)" "libt.so libt.so"
  done
}

# bats test_tags=slow
@test "the code that libraries carry links against glibc 2.17" {
  local sysroot=$ROOT/.deps/glibc-2.17/x86_64-conda-linux-gnu/sysroot
  [[ -d $sysroot ]] || skip "needs glibc 2.17 in .deps/glibc-2.17"
  module state.o <<< '__constant__ int table; void set(int value) { cudaMemcpyToSymbol(table, &value, 4); }'
  local old=(--sysroot="$sysroot" -B"$sysroot/usr/lib64" -L"$sysroot/usr/lib64" -L"$sysroot/lib64")
  for role in private joined; do
    NVCC_APPEND_FLAGS="-Xcompiler --sysroot=$sysroot,-Werror=implicit-function-declaration" CUDASEP_ROLE=$role \
      cudasep-link gcc "${old[@]}" -shared state.o -ldl -lpthread "${CUDART_SHARED[@]}" -Wl,-z,defs -o libt.so
    assert_equal "$(nm -D libt.so | grep -cE 'GLIBC_2\.(1[89]|[2-9][0-9])')" 0
  done
}
