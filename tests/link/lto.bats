#!/usr/bin/env bats
# Device link-time optimization works with pip's toolkits, and uses the job slots that are free.
load fixture

# a.o has code for -dlto. So has common.o, unless the arguments say otherwise.
lto_objects() {
  compile_once a.o "$NVCC" -arch="$ARCH" -dc -Xcompiler -fPIC -dlto "$EXAMPLE/a.cu"
  compile_once common.o "$NVCC" -arch="$ARCH" -dc -Xcompiler -fPIC "${@:--dlto}" "$EXAMPLE/common.cu"
}

need_pips_layout() {
  [[ ! -e $(dirname "$(realpath "$NVCC")")/../nvvm/lib64 ]] || skip "needs a toolkit without nvvm/lib64"
}

# is_optimized FILE: its image has a's kernel, and the function of common.cu has been inlined.
is_optimized() {
  image_of "$1" > /dev/null
  grep -qa '\.text\._Z9compute_aPi' "$1.image"
  run -1 grep -a '\.text\._Z10add_offseti' "$1.image"
}

@test "-dlto links by every route with a toolkit that lacks nvvm/lib64" {
  need_pips_layout
  lto_objects
  run ! "$NVCC" -arch="$ARCH" -dlto -dlink a.o common.o
  assert_contains "$output" "elfLink linker library load error"

  cudasep-cc -arch="$ARCH" -dlto -dlink a.o common.o -o bare.o
  cudasep-cc -arch="$ARCH" -dlto -shared a.o common.o -o one-step.so
  cudasep-link g++ -shared bare.o a.o common.o -o host-link.so
  CUDASEP_INCREMENTAL=1 cudasep-cc -arch="$ARCH" -dlto -shared a.o common.o -o parts.so
  run -0 cudasep-cc --cudasep-explain -arch="$ARCH" -dlto --keep -shared a.o common.o -o kept.so
  assert_contains "$output" "nvcc itself runs"
  for library in one-step host-link parts kept; do is_optimized $library.so; done

  cudasep-cc -arch="$ARCH" -dlto -r a.o common.o -o partial.o
  assert_contains "$(nm partial.o)" " T run_a"
  assert_equal "$(ls -A "$TMPDIR")" ""
}

@test "so does a program that is compiled and linked in one step" {
  need_pips_layout
  lto_objects
  echo 'int main() {}' > empty.cu
  cudasep-cc -arch="$ARCH" -dlto empty.cu a.o common.o -o program
  is_optimized program
}

@test "the image is nvcc's with -split-compile=0, or with the user's own choice" {
  need_device_lto
  need_splitting
  lto_objects
  for choice in "" -split-compile=1 -split-compile=3; do
    "$NVCC" -arch="$ARCH" -dlto "${choice:--split-compile=0}" -dlink a.o common.o -o nvcc.o
    cudasep-cc -arch="$ARCH" -dlto -t 3 $choice -dlink a.o common.o -o cudasep.o
    assert_equal "$choice $(image_of cudasep.o)" "$choice $(image_of nvcc.o)"
  done
}

@test "the object is the same with any number of threads, also where nvlink records its options" {
  for common_flag in -dlto -O2 "-dlto -split-compile=3"; do
    # shellcheck disable=SC2086 # two flags
    lto_objects $common_flag
    for threads in 0 1 3 12; do
      cudasep-cc -arch="$ARCH" -dlto -t $threads -dlink a.o common.o -o link.o
      mv link.o $threads.o
      cmp 0.o $threads.o
    done
  done
}

# threads_for FLAG...: what nvlink is told, on one processor.
threads_for() {
  local processor
  processor=$(taskset -cp $$ | grep -o '[0-9]*$')
  taskset -c "$processor" cudasep-cc -v -arch="$ARCH" -dlto "$@" -dlink a.o common.o 2>&1 |
    sed -n 's/.*nvlink .* -split-compile \([0-9]*\)$/\1/p'
}

@test "nvlink has a thread for each job slot that is free, and make gets its slots back" {
  need_splitting
  lto_objects
  assert_equal "$(threads_for)" 0
  assert_equal "$(threads_for -t 5)" 5
  assert_equal "$(MAKEFLAGS=-j4 threads_for -t 5)" 4

  mkfifo jobserver
  exec 7<> jobserver
  printf ++ >&7
  assert_equal "$(MAKEFLAGS="-j8 --jobserver-auth=fifo:$PWD/jobserver" threads_for -t 8)" 3
  printf . >&7
  read -r -d . -u 7 tokens
  assert_equal "$tokens" ++
}

@test "-res-usage reaches nvlink, as it does under nvcc" {
  ((CUDA_MAJOR >= 13)) || skip "nvcc itself reports nothing before CUDA 13"
  lto_objects -O2 # nvlink reports nothing if all of the code is optimized
  run -0 cudasep-cc -arch="$ARCH" -dlto -res-usage -shared a.o common.o
  assert_contains "$output" "Function properties for"
}

@test "a -dlto device link of nvcc's own is kept" {
  need_device_lto
  lto_objects
  "$NVCC" -arch="$ARCH" -dlto -Xcompiler -fPIC -dlink a.o common.o -o nvcc.o
  run -0 cudasep-link --cudasep-explain g++ -shared nvcc.o a.o common.o -o liba.so
  assert_contains "$output" "linked once more to compare"
  refute_contains "$output" "setting nvcc.o aside"
}
