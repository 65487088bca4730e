# shellcheck shell=bash
# Loaded by every test file: `load helpers`, or `load ../helpers` from a subfolder.
#
# Variables
#   ROOT                          the checkout
#   CUDASEP_BIN                   the programs under test (default build/bin); first on PATH
#   NVCC                          the real nvcc (CUDASEP_NVCC, else the one on PATH); also on PATH
#   CUDA_RELEASE, CUDA_MAJOR      13.0 and 13, say
#   CUDA_LIB                      the toolkit's library folder
#   CUDART_SHARED, CUDART_STATIC  arrays: what a g++ link needs for each runtime, rpath included
#   ARCH                          the GPU's architecture, or sm_90 where there is none
# Conditions
#   have_gpu                      true with a GPU
#   need_gpu, need PROGRAM...     skip the test, saying what is absent
#   need_device_lto               change to a toolkit whose own nvcc can link -dlto, or skip
#   use_toolkit NVCC              change the toolkit for the rest of this test
# Once per run, shared by all test files, also in parallel
#   compile_once OUT COMMAND...   `COMMAND... -o FILE`, copied to OUT. The key is the toolkit, the words
#                                 and the contents of those that are files (not of included headers).
#   sanitized NAME ARGUMENT...    runs a program of `make unit`
#   once NAME COMMAND...          runs COMMAND, or a function, in an empty folder and prints the folder
# The recording runtime (tests/recorder/recorder.c describes the events)
#   recorded COMMAND...           runs COMMAND with no GPU and prints its events, such as
#                                 "launch liba.so _Z4fillPi"; its own output goes to $RECORDED_OUTPUT
#   reached COMMAND...            the events' images alone, on one line: "liba.so libb.so"
#   recorder_link_flags           sets the array RECORDER_LINK_FLAGS. Each link with the static runtime
#                                 needs them to be recorded; g++, nvcc and cudasep-cc all take them.
# Assertions, which print both sides
#   assert_equal GOT WANT, assert_differs GOT UNWANTED, assert_contains TEXT PART, refute_contains TEXT PART

bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/..")
# shellcheck source=scripts/toolkit.bash
source "$ROOT/scripts/toolkit.bash"
# A test's own make must not join the one that started the tests.
unset MAKEFLAGS MFLAGS MAKELEVEL

RUN_CACHE=${CUDASEP_TEST_CACHE:-$BATS_RUN_TMPDIR/cache}
export CUDASEP_CACHE=${BATS_TEST_TMPDIR:-$BATS_RUN_TMPDIR}/cudasep-cache # not the user's
export CUDA_CACHE_DISABLE=1 # or a second run would take a joined image from the cache
RECORDED_OUTPUT=${BATS_TEST_TMPDIR:-$BATS_RUN_TMPDIR}/recorded-output

need_gpu() { have_gpu || skip "needs a GPU"; }

need_device_lto() {
  local nvcc
  for nvcc in "$NVCC" "$ROOT/.deps/cuda-12.9/bin/nvcc"; do
    [[ ! -d ${nvcc%/*}/../nvvm/lib64 ]] || { use_toolkit "$nvcc" && return; }
  done
  skip "needs a toolkit with nvvm/lib64"
}

need() {
  local program
  for program; do command -v "$program" > /dev/null || skip "needs $program"; done
}

once() {
  local folder=$RUN_CACHE/$1
  mkdir -p "$RUN_CACHE"
  (
    set -e
    flock 9
    if [[ ! -e $folder.done ]]; then
      rm -rf "$folder"
      mkdir "$folder"
      cd "$folder"
      "${@:2}" >&2 9>&-
      status=$?
      ((status == 0)) || exit "$status" # set -e has no effect where the caller tests our status
      touch "$folder.done"
    fi
    echo "$folder"
  ) 9> "$folder.lock"
}

compile_once() {
  local output=$1 word key folder
  shift
  key=$(for word in "$NVCC" "$@"; do
    printf '%s\0' "$word"
    [[ ! -f $word || -x $word ]] || cat "$word"
  done | sha256sum)
  folder=$(once "${key:0:24}" _compile_from "$PWD" "$@")
  cp "$folder/output.o" "$output"
}

_compile_from() {
  local object=$PWD/output.o
  cd "$1" && "${@:2}" -o "$object"
}

sanitized() { "$(once unit _build_units)/unit/$1" "${@:2}"; }
_build_units() { make -s -C "$ROOT" unit BUILD="$PWD"; }

_recorder() { once recorder "$ROOT/tests/recorder/build" .; }

recorder_link_flags() {
  # shellcheck disable=SC2034 # for the caller
  mapfile -t RECORDER_LINK_FLAGS < "$(_recorder)/link-flags"
}

recorded() {
  local events=$RECORDED_OUTPUT.events status=0
  : > "$events"
  RECORDER_ARCH=$ARCH RECORDER_LOG=$events LD_PRELOAD=$(_recorder)/recorder.so "$@" > "$RECORDED_OUTPUT" || status=$?
  cat "$events"
  return $status
}

reached() (
  set -o pipefail
  recorded "$@" | cut -d ' ' -f 2 | paste -sd ' '
)

_mismatch() {
  printf '%s:\n%s\ngot:\n%s\n' "$1" "$3" "$2" >&2
  return 1
}

assert_equal() { [[ $1 == "$2" ]] || _mismatch "expected" "$@"; }
assert_differs() { [[ $1 != "$2" ]] || _mismatch "expected anything but" "$@"; }
assert_contains() { [[ $1 == *"$2"* ]] || _mismatch "expected to find" "$@"; }
# A command that fails inside "$(...)" gives no text, which must not pass for text that lacks something.
refute_contains() { [[ $1 && $1 != *"$2"* ]] || _mismatch "expected not to find" "$@"; }
