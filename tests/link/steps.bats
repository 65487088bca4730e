#!/usr/bin/env bats
# CUDASEP_INCREMENTAL in a compile: nvcc's steps side by side, and through the cache. The control is nvcc whole.
# shellcheck disable=SC2153 # NVCC is set by the helpers
# bats file_tags=slow
load fixture

# write_kernel [KERNEL [HOST]]: with those statements.
write_kernel() {
  mkdir -p 'my headers'
  echo 'inline int twice(int value) { return 2 * value; }' > 'my headers/host only.h'
  echo '#define STEP 3' > device.h
  cat > k.cu << EOF
#ifdef __CUDA_ARCH__
#include "device.h"
#else
#include <host only.h>
#define STEP 0
#endif
static __constant__ int factor;
template <class T> __global__ void scale(T *out) { ${1:-*out *= factor + STEP;} }
void run(int *out) { ${2:-} cudaMemcpyToSymbol(factor, out, 4); scale<<<1, 1>>>(out); }
EOF
}

in_steps() { cudasep-cc --cudasep-incremental -dc -I'my headers' -fPIC "$@"; }
# With a launcher, the same flags go to nvcc whole.
by_nvcc() { CUDASEP_LAUNCHER='env' in_steps "$@"; }

# One name of cudasep's own has a hash of the file's layout in it.
contents() { objdump -drst "$1" | sed -E 's/(__cudasep_jump_)[0-9a-f]+/\1/'; }

# agrees ARGUMENT...: in the object, the dependency file, the messages, the status, and the files that are left.
agrees() {
  local way status
  for way in by_nvcc in_steps; do
    rm -rf out
    mkdir out
    status=0
    $way "$@" k.cu -o out/k.o > $way.log 2>&1 || status=$?
    { echo "$status"; ls -A out; cat out/*.d || true; [[ ! -e out/k.o ]] || contents out/k.o; } >> $way.log 2> /dev/null
  done
  diff by_nvcc.log in_steps.log
}

takes_steps() { refute_contains "$(in_steps --cudasep-explain "$@" k.cu 2>&1)" "nvcc itself"; }

@test "the object, the dependency file and the messages are nvcc's, on every toolkit" {
  local nvcc
  write_kernel 'int unused; *out *= factor + STEP;'
  for nvcc in "$NVCC" ${CUDASEP_ALL_TESTS:+"$ROOT"/.deps/cuda-*/bin/nvcc}; do
    [[ -x $nvcc ]] || continue
    use_toolkit "$nvcc"
    takes_steps -arch=sm_90 -MD -t0 --use_fast_math --expt-relaxed-constexpr --extended-lambda -w
    agrees -arch=sm_90 -O2 -MD -MP
    assert_contains "$(cat in_steps.log)" '"unused" was declared'
    agrees -gencode arch=compute_80,code=sm_80 -arch=sm_90 -lineinfo -Xptxas -w -MMD -MT target -MF out/other.d
  done
}

@test "so they are with a host flag that writes a file, with -G, and with -dlto" {
  write_kernel
  agrees -arch="$ARCH" -Xcompiler -fstack-usage
  assert_contains "$(cat in_steps.log)" k.su
  agrees -arch="$ARCH" -G
  takes_steps -arch="$ARCH" -dlto
  agrees -arch="$ARCH" -dlto
}

@test "an error in any step gives nvcc's messages and status" {
  write_kernel 'nothing();'
  agrees -arch="$ARCH" -MD
  assert_contains "$(cat in_steps.log)" '"nothing" is undefined'
  write_kernel 'asm("nonsense;");'
  agrees -arch="$ARCH"
  assert_contains "$(cat in_steps.log)" ptxas
  write_kernel '' 'if (1U < *out) return;'
  agrees -arch="$ARCH" -Xcompiler -Wall,-Werror
  assert_contains "$(cat in_steps.log)" sign-compare
  rm device.h
  agrees -arch="$ARCH"
}

# cached_after KERNEL HOST: which outputs came from the cache.
cached_after() {
  write_kernel "$@"
  in_steps --cudasep-explain -arch="$ARCH" k.cu 2>&1 | sed -n 's/.*\.\(.*\) came from the cache/\1/p' | sort | xargs
}

@test "an edit redoes only its side, and gives the bytes of a cold compile" {
  assert_equal "$(cached_after '*out += factor;' '')" ""
  assert_equal "$(cached_after $'*out -= factor;\n\n' '')" o
  assert_equal "$(cached_after $'*out -= factor;\n\n' 'out += 2;')" cubin
  mv k.o warm.o
  cudasep cache --clear
  in_steps -arch="$ARCH" k.cu
  cmp k.o warm.o
  touch -d yesterday k.cu # a line table holds that time
  agrees -arch="$ARCH" -lineinfo
  touch k.cu
  agrees -arch="$ARCH" -lineinfo
}

@test "an edit that changes the module's id, or only moves a line whose number is used, is seen" {
  write_kernel
  in_steps -arch="$ARCH" k.cu
  sed -i 's/void run(/void start(/' k.cu
  run -0 in_steps --cudasep-explain -arch="$ARCH" k.cu
  assert_contains "$output" "another id"
  agrees -arch="$ARCH"
  echo 'int line(int number = __builtin_LINE()) { return number; } int get() { return line(); }' >> k.cu
  agrees -arch="$ARCH"
  sed -i '1G' k.cu
  agrees -arch="$ARCH"
}

@test "behind ccache, a miss takes the steps and their cache, and a hit takes none" {
  need ccache
  export CCACHE_DIR=$PWD/ccache
  behind() { CUDASEP_LAUNCHER=ccache in_steps -arch="$ARCH" -MD k.cu -o k.o || return; cudasep cache | sed -n 's/^entries: //p'; }
  write_kernel
  assert_equal "$(behind)" 5 # the id, the host code's outline, the outputs of ptxas and the host compiler, the summary
  write_kernel '*out = factor;'
  assert_equal "$(behind)" 7
  contents k.o > behind.txt
  cudasep cache --clear
  assert_equal "$(behind)" 1 # only the summary
  by_nvcc -arch="$ARCH" -MD k.cu -o k.o
  contents k.o | diff - behind.txt
  write_kernel 'nothing();'
  run ! behind
  assert_contains "$output" '"nothing" is undefined'
}

@test "an unknown option, or a step that needs a shell, is left to nvcc" {
  write_kernel
  run ! in_steps --cudasep-explain --no-such-option k.cu
  assert_contains "$output" "nvcc itself compiles k.cu"
  # shellcheck disable=SC2016 # nvcc's shell expands it
  run -0 in_steps --cudasep-explain -arch="$ARCH" -Xcompiler '-DWHO=$USER' k.cu
  assert_contains "$output" "nvcc itself compiles k.cu"
}

@test "steps keep to make's job limit, in a recipe that is not marked as a sub-make" {
  write_kernel
  cp k.cu other.cu
  printf '%s\n' '#!/bin/sh' 'echo + >> counts; sleep 0.3; echo - >> counts' 'exec g++ "$@"' > counting
  chmod +x counting
  printf 'all: k.o other.o\n%%.o: %%.cu\n\tcudasep-cc --cudasep-incremental -dc -t4 -ccbin ./counting -I"my headers" $<\n' > Makefile
  make -s -j2
  assert_equal "$(awk '/\+/ && ++n > most { most = n } /-/ { n-- } END { print most }' counts)" 2
}

# build_in FOLDER TOOL ARGUMENT...: a library from the source of that folder.
build_in() (
  cd "$1" || return
  "${@:2}" -arch="$ARCH" -Xcompiler "-fPIC,-g,-ffile-prefix-map=$PWD=." -lineinfo -dc "$PWD/k.cu" -o k.o
  "$2" -arch="$ARCH" -shared k.o -o libk.so
)

@test "with -ffile-prefix-map two folders give the same bytes, as with nvcc they do not" {
  mkdir first_folder second
  echo 'static __global__ void k(int *out) { *out = 7; } void run(int *out) { k<<<1, 1>>>(out); }' | tee first_folder/k.cu > second/k.cu
  touch -d yesterday second/k.cu
  build_in first_folder "$NVCC"
  build_in second "$NVCC"
  run -1 cmp first_folder/libk.so second/libk.so
  build_in first_folder cudasep-cc
  build_in second cudasep-cc
  cmp first_folder/libk.so second/libk.so
  run -1 grep first_folder first_folder/libk.so
  for folder in first_folder second; do
    env -C $folder cudasep-cc -G -dc "-ffile-prefix-map=$PWD/$folder=." k.cu -o debug.o
    env -C $folder cudasep-cc -lineinfo -c "-ffile-prefix-map=$PWD/$folder=." k.cu -o whole.o
  done
  cmp first_folder/debug.o second/debug.o
  cmp first_folder/whole.o second/whole.o
}

@test "two mapped sources of one name keep their ids apart" {
  mkdir one two
  echo 'static __global__ void k() {} static int start = (k<<<1, 1>>>(), 1);' > one/k.cu
  echo 'static __global__ void k() {} static int start = (k<<<2, 1>>>(), 2);' > two/k.cu
  build_in one cudasep-cc --cudasep-incremental
  build_in two cudasep-cc --cudasep-incremental
  cudasep-cc -shared one/k.o two/k.o -o libboth.so
  cudasep check libboth.so
}

# site_compiler: ./c++, which adds $SITE_FLAGS only when it compiles, as Spack's wrapper does.
site_compiler() {
  # shellcheck disable=SC2016 # for the script
  printf '%s\n' '#!/bin/sh' 'for word; do case $word in -v | -E | --version) exec g++ "$@" ;; esac; done' \
    'exec g++ $SITE_FLAGS "$@"' > c++
  chmod +x c++
  export NVCC_CCBIN=$PWD/c++
}

@test "behind a wrapper, the key has the flags that the real compiler gets" {
  site_compiler
  export SITE_FLAGS=-fsigned-char
  assert_equal "$(cached_after '*out += 1;' '*out = char(*out);')" ""
  assert_equal "$(cached_after '*out += 2;' '*out = char(*out);')" o
  SITE_FLAGS=-funsigned-char
  assert_equal "$(cached_after '*out += 2;' '*out = char(*out);')" cubin
  SITE_FLAGS=-g # then lines count
  cached_after '*out += 2;' ''
  assert_equal "$(cached_after $'*out += 3;\n\n' '')" ""
  SITE_FLAGS=-fstack-usage # it writes a file
  cached_after '*out += 2;' ''
  assert_equal "$(cached_after '*out += 2;' '')" cubin
  [[ -s k.su ]]
}

@test "a header that is no longer the system's gives its warnings" {
  write_kernel '' 'less(*out, 3);'
  printf '%s\n' '#pragma GCC system_header' 'inline bool less(int a, unsigned b) { return a < b; }' > less.h
  in_steps -arch="$ARCH" -include less.h -Xcompiler -Werror=sign-compare k.cu
  sed -i 1d less.h
  run ! in_steps -arch="$ARCH" -include less.h -Xcompiler -Werror=sign-compare k.cu
  assert_contains "$output" sign-compare
}

@test "with clang, a moved lambda has its new place in its name" {
  need clang++
  write_kernel
  echo 'template <class F> const char *name(F) { return __PRETTY_FUNCTION__; } const char *get() { return name([] {}); }' >> k.cu
  agrees -arch="$ARCH" -ccbin clang++
  sed -i '1G' k.cu
  agrees -arch="$ARCH" -ccbin clang++
  assert_contains "$(in_steps --cudasep-explain -arch="$ARCH" -ccbin clang++ k.cu -o out/k.o 2>&1)" "k.o came from the cache"
}

@test "one source, compiled under one name with two sets of headers, gives two modules" {
  echo '#include "real.h"
static __global__ void k() {} static auto address = k; static real unused;' > k.cu
  for type in float double; do
    mkdir $type
    echo "typedef $type real;" > $type/real.h
    in_steps -arch="$ARCH" -w -I$type k.cu
    mv k.o $type.o
  done
  cudasep-cc -shared float.o double.o -o libboth.so
}

@test "with -odir, two sources of one name are compiled at once" {
  for name in one two; do
    mkdir $name
    echo "__global__ void kernel_$name() {}" > $name/k.cu
    cudasep-cc -arch="$ARCH" -dc -odir $name $name/k.cu &
  done
  wait
  for name in one two; do assert_contains "$(cudasep inspect $name/k.o)" kernel_$name; done
}
