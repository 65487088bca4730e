# shellcheck shell=bash disable=SC2034 # for the tests and the recipes
# What the tests of `cudasep` share. Each test starts in an empty folder.
load ../helpers
load ../scenarios/recipes
load ../scenarios/scenarios

FIXTURES=$ROOT/tests/audit/fixtures

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  export LD_LIBRARY_PATH=.:$CUDA_LIB:${LD_LIBRARY_PATH-}
  RECIPE=nvcc
  choose_driver
}

# ids SEVERITY ARGUMENT...: the ids of that severity that `cudasep check` reports, sorted, on one line.
ids() {
  { cudasep check "${@:2}" || (($? == 1)) || echo "cudasep: $1: [check-failed]"; } |
    sed -n "s/^cudasep: $1: .*\[\(.*\)\]$/\1/p" | sort -u | xargs
}
faults() { ids fault "$@"; }
notes() { ids note "$@"; }

# symbols_of ID ARGUMENT...: the demangled symbols of those findings, sorted, one a line.
symbols_of() {
  cudasep check --json "${@:2}" | jq -r --arg id "$1" '.findings[] | select(.id == $id) | .symbols[]' | LC_ALL=C sort -u
}

# compile_for FLAG...: in place of this machine's architecture.
compile_for() { DRIVER=(nvcc -Xcompiler -fPIC "$@"); }

# whole OUT SOURCE [FLAGS...]: an object compiled without -dc.
whole() { compile_once "$1" "${DRIVER[@]}" -c "${@:2}"; }

# device_link OUT ARGUMENT...
device_link() { compile_once "$1" "${DRIVER[@]}" -dlink "${@:2}"; }

# shared OUT INPUT...: a host link and nothing more, with the shared runtime; shared_static with the static one.
shared() { g++ -shared "${@:2}" "${CUDART_SHARED[@]}" -o "$1"; }
shared_static() { g++ -shared "${@:2}" "${CUDART_STATIC[@]}" -o "$1"; }

# caller_of_a: ./main, which prints what run_a of liba.so returns.
caller_of_a() {
  cc -x c - -x none -L. -la "$@" -o main <<< '#include <stdio.h>
    int run_a(void); int main(void) { printf("%d\n", run_a()); }'
}

# on_gpu FUNCTION: runs it with a judge of what ./main prints, which shows that its verdicts are true.
on_gpu() {
  need_gpu
  "$1" main_prints
}
main_prints() { assert_equal "$(./main 2> /dev/null)" "$1"; }
