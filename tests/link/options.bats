#!/usr/bin/env bats
# Runs nvcc's options under nvcc and under cudasep: by default, incrementally with an empty cache, and from that cache.
# The files that are written, the messages and the status must agree. With CUDASEP_SWEEP=each, every option also runs
# alone, in every step.
# shellcheck disable=SC2153 # NVCC is set by the helpers
# bats file_tags=slow
load ../helpers

TABLE=$BATS_TEST_DIRNAME/options.txt

write_inputs() {
  mkdir out system
  echo '#define FIRST 1' > first.h
  echo '#define STEP_FROM_SYSTEM 1' > system/step.h
  echo '-DFROM_FILE' > options
  echo '#include "system/step.h"
#line 1 "kernel.in"
__constant__ int factor;
__global__ void kernel(int *out) { int unused; *out *= factor; }
void run(int *out) { kernel<<<1, 1>>>(out); }' > k.cu
  "$NVCC" -w -arch=sm_80 -Xcompiler -fPIC -dc k.cu -o input.o
}

# Names of temporary files, and times, differ from run to run. cudasep may explain a tool's warning in a note.
without_noise() { sed -E 's/[^ "'\'']*(tmpxft|\.cudasep-)[^ "'\'']*/TEMPORARY/g; /[Cc]ompile time|^cudasep-cc: note:/d'; }

# Its device code and what it exports, or else its text. Host code is laid out differently on purpose.
describe() {
  case $1 in
    *.d | *.ld) cat "$1" ;;
    k.o | */k.o | *named.o | *_dlink.o | *a.out) cudasep inspect --json "$1" | grep -v '"\(stored_\)\?size"' ;;
  esac
}

# outcome COMMAND...: runs it among fresh inputs, always in the same folder.
outcome() (
  rm -rf work
  cp -a "$(once sweep-inputs write_inputs)" work
  cd work || return
  local status=0 file
  "$@" > ../messages 2>&1 || status=$?
  echo "status $status"
  without_noise < ../messages
  while read -r file; do
    echo "file $file"
    describe "${file#./}" 2>&1 | without_noise
  done < <(find . -type f -newer input.o | sort)
)

# agrees ARGUMENT...
agrees() {
  local way incremental differs=0
  rm -rf "$CUDASEP_CACHE"
  outcome "$NVCC" "$@" > nvcc
  # With pip's toolkits nvcc cannot link -dlto at all. The other ways must then agree with cudasep's default.
  if grep -q 'elfLink linker library load error' nvcc; then
    outcome cudasep-cc "$@" > nvcc
    assert_equal "$(head -n 1 nvcc)" "status 0" || differs=1
  fi
  for way in default cold warm; do
    incremental=1
    [[ $way != default ]] || incremental=0
    CUDASEP_INCREMENTAL=$incremental outcome cudasep-cc "$@" > $way
    find work -type f \( -name '*.o' -o -name a.out \) -exec sha256sum {} + | sort > $way.bytes
    ((differs)) || diff nvcc $way || { echo "^ $way: $*"; differs=1; }
  done
  [[ $* == *-keep* || $* == *-save-temps* ]] || diff cold.bytes warm.bytes || { echo "^ from the cache: $*"; differs=1; }
  return $differs
}

# try STEPS OPTIONS
try() {
  local options status=0
  read -ra options <<< "${2// + / }"
  options+=(-Xcompiler -fPIC)
  [[ $2 == *-@(arch |gencode)* ]] || options+=(-arch=compute_80 -code=sm_80) # with none, cudasep takes the objects'
  [[ $1 != *c* ]] || agrees "${options[@]}" -dc k.cu || status=1
  [[ $1 != *l* ]] || agrees "${options[@]}" -dlink input.o || status=1
  [[ $1 != *l* ]] || agrees "${options[@]}" -shared input.o || status=1
  [[ $1 != *s* ]] || agrees "${options[@]}" -rdc=true -shared k.cu || status=1
  return $status
}

# sweep HALF: every second line, so that two tests share the work.
sweep() {
  local steps options option status=0
  [[ $CUDA_RELEASE == 13.0 ]] || skip "has the options of CUDA 13.0"
  cd "$BATS_TEST_TMPDIR" || return
  while read -r steps options <&4; do
    try "$steps" "$options" || status=1
    [[ ${CUDASEP_SWEEP-} == each ]] || continue
    while read -r option <&5; do try "$([[ $option == *"-x cu" ]] && echo cs || echo cls)" "$option" || status=1; done 5<<< "${options// + /$'\n'}"
  done 4< <(grep -v '^#' "$TABLE" | sed -n "$1~2p")
  return $status
}

@test "the odd lines of options.txt give nvcc's files, messages and status" { sweep 1; }
@test "so do the even lines" { sweep 2; }

@test "an option whose steps cudasep may run is in the sweep" {
  local row missing=()
  while read -r row; do
    [[ $row =~ \"(-[^-][^\"]*)\" && $row != *@(OTHER_PHASE|IMAGE_PHASE|NVCC_ALONE)* ]] || continue
    [[ ${BASH_REMATCH[1]} == -@(c|dc|dw|dlink|link|lib|run|shared|nodlink) ]] ||
      grep -qE -e " ${BASH_REMATCH[1]}([ =]|$)" -e " $(grep -x -e '-[DUILlOt]' <<< "${BASH_REMATCH[1]}" || echo none)" "$TABLE" ||
      missing+=("${BASH_REMATCH[1]}")
  done < <(grep '^    {"--' "$ROOT/src/link/cmdline/nvcc_options.c")
  assert_equal "${missing[*]}" ""
}
