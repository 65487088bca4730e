# shellcheck shell=bash
# Each test starts in a folder of its own with the two-libraries example compiled: a.o, b.o, common.o, main.o
# and libcommon.a. TMPDIR is a folder of the test's own too.
load ../helpers

EXAMPLE=$ROOT/examples/two-libraries

setup() {
  mkdir "$BATS_TEST_TMPDIR"/{work,tmp}
  cd "$BATS_TEST_TMPDIR/work" || return
  cp "$(once link-fixture compile_example)"/* .
  export TMPDIR=$BATS_TEST_TMPDIR/tmp LD_LIBRARY_PATH=.:$CUDA_LIB${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

compile_example() {
  cudasep-cc -arch="$ARCH" -dc -fPIC "$EXAMPLE"/{a,b,common}.cu &&
    g++ -c "$ROOT/tests/scenarios/main.cpp" && ar rcs libcommon.a common.o
}

# compile OUT COMPILER FLAG... < SOURCE: once per run for each text and command.
compile() {
  local text name folder
  text=$(cat)
  name=$(sha256sum <<< "$text")
  folder=$(once "source-${name:0:16}" write_source "$text")
  compile_once "$1" "${@:2}" -I"$EXAMPLE" -Xcompiler -fPIC "$folder/unit.cu"
}
write_source() { printf '%s\n' "$1" > unit.cu; }

# module OUT [FLAG...] < SOURCE
module() { compile "$1" cudasep-cc -arch="$ARCH" -dc "${@:2}"; }

# plain_objects: the example's objects as nvcc compiles them, in place of cudasep's.
plain_objects() {
  local name
  for name in a b common; do compile_once $name.o "$NVCC" -arch="$ARCH" -dc -Xcompiler -fPIC "$EXAMPLE/$name.cu"; done
}

# images FILE: how many it holds.
images() { cudasep inspect "$1" | grep -c 'linked image'; }

# for_both COMMAND...: runs it for a and for b, which a % in any argument stands for.
for_both() { "${@//%/a}" && "${@//%/b}"; }

# shared COMPILER ARGUMENT...: liba.so and libb.so in one step, each from its own object and the arguments.
shared() { for_both "$1" -arch="$ARCH" -cudart shared -shared %.o "${@:2}" -o lib%.so; }

# host_linked LINKER... : liba.so and libb.so by a host link. LINKER includes the inputs.
host_linked() { for_both "$@" -shared "${CUDART_SHARED[@]}" -o lib%.so; }

# library NAME OBJECT...: libNAME.so, linked by $ROUTE. A host link also gets the array LINK_FLAGS.
library() {
  local host=(g++ -shared "${@:2}" "${LINK_FLAGS[@]}" "${CUDART_SHARED[@]}" -o "lib$1.so")
  case $ROUTE in
    nvcc) "$NVCC" -arch="$ARCH" -cudart shared -shared "${@:2}" -o "lib$1.so" ;;
    one-step) cudasep-cc -arch="$ARCH" -cudart shared -shared "${@:2}" -o "lib$1.so" ;;
    bare-dlink) cudasep-cc -arch="$ARCH" -dlink "${@:2}" -o "$1.dlink.o" && "${host[0]}" "$1.dlink.o" "${host[@]:1}" ;;
    host-link) cudasep-link "${host[@]}" ;;
  esac
}

# For the start of a source. RESULT(KERNEL) launches it, and gives the number that it stores.
# shellcheck disable=SC2034 # for the tests
RESULT='#include "result.cuh"
#define RESULT(kernel) result_of([](int *out) { kernel<<<1, 1>>>(out); })'

# printed [COMMAND...]: what ./main prints, on the GPU or else with the recorder.
printed() {
  if have_gpu; then "${@:-./main}"; return; fi
  recorded "${@:-./main}" > /dev/null
  cat "$RECORDED_OUTPUT"
}

# launches_from FILE FILE: ./main launches from the first, the second and the first again. With a GPU, the
# values are right as well.
launches_from() {
  assert_equal "$(reached ./main)" "$1 $2 $1" || return
  if have_gpu; then assert_equal "$(./main)" "579 444 579"; fi
}

both_work() { g++ main.o -L. -la -lb -o main && launches_from liba.so libb.so; }

# nvcc_fails REASON ARGUMENT...: the control. With these arguments plain nvcc's link fails, and says REASON. With
# the reason "interposed" it links, and then a launch reaches no image.
nvcc_fails() {
  if [[ $1 == interposed ]]; then
    shared "$NVCC" "${@:2}"
    g++ main.o -L. -la -lb -o main
    run reached ./main
    # shellcheck disable=SC2154 # run sets it
    assert_contains "$output" UNREGISTERED
  else
    run ! shared "$NVCC" "${@:2}"
    assert_contains "$output" "$1"
  fi
  rm -f liba.so libb.so main
}

# cured REASON ARGUMENT...: what plain nvcc gets wrong for that reason, cudasep-cc gets right.
cured() {
  nvcc_fails "$@"
  shared cudasep-cc "${@:2}"
  both_work
}

# refused TEXT... -- COMMAND...: it fails, says each TEXT, and leaves no new file behind.
refused() {
  local texts=() text before
  while [[ $1 != -- ]]; do texts+=("$1") && shift; done
  before=$(ls -A . "$TMPDIR")
  run ! "${@:2}"
  for text in "${texts[@]}"; do assert_contains "$output" "$text" || return; done
  assert_equal "$(ls -A . "$TMPDIR")" "$before"
}

image_of() { objcopy -O binary -j .nv_fatbin "$1" "$1.image" && [[ -s $1.image ]] && sha256sum < "$1.image"; }
exports() { nm -D --defined-only "$1" | cut -d ' ' -f 3; }
# The symbols that the loader looks up for a library, and so could find in another.
preemptible() { readelf -rW "$1" | awk '$5 { print $5 }'; }
# Those that it still takes from a rival, which is a copy of itself, once it is loaded.
left_to_rival() {
  compile_once interposed cc "$ROOT/tests/link/interposed.c" -Wl,--no-as-needed "${CUDART_SHARED[@]}" -ldl
  cp "$1" rival.so
  ./interposed ./rival.so "./$1"
}

# fake_nvcc < BASH: a toolkit whose nvcc runs that text first, and then the real one.
fake_nvcc() {
  mkdir -p "$BATS_TEST_TMPDIR/toolkit"
  export CUDASEP_NVCC=$BATS_TEST_TMPDIR/toolkit/nvcc REAL_NVCC=$NVCC
  # shellcheck disable=SC2016 # for the script
  printf '#!/usr/bin/env bash\n%s\nexec "$REAL_NVCC" "$@"\n' "$(cat)" > "$CUDASEP_NVCC"
  chmod +x "$CUDASEP_NVCC"
}

# fake_nvlink < BASH: the same for nvlink, which the text finds as $REAL_NVLINK.
fake_nvlink() {
  export FAKE_TOOLS=$BATS_TEST_TMPDIR/tools REAL_NVLINK
  REAL_NVLINK=$("$NVCC" --dryrun none.o 2>&1 | sed -n 's/^#\$ _HERE_=//p')/nvlink
  mkdir -p "$FAKE_TOOLS"
  # shellcheck disable=SC2016 # for the script
  printf '#!/usr/bin/env bash\n%s\nexec "$REAL_NVLINK" "$@"\n' "$(cat)" > "$FAKE_TOOLS/nvlink"
  chmod +x "$FAKE_TOOLS/nvlink"
  fake_nvcc << 'END'
[[ $1 != --dryrun ]] || { "$REAL_NVCC" "$@" 2>&1 | sed "s|^#\$ PATH=|&$FAKE_TOOLS:|" >&2; exit; }
END
}

need_splitting() {
  [[ $CUDA_RELEASE != 12.[0-5] ]] || skip "needs CUDA 12.6"
  ((${ARCH#sm_} < 100)) || skip "not every toolkit splits for $ARCH"
}
