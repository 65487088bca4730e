# shellcheck shell=bash
# For tests that build examples/two-libraries, with scenarios/main.cpp, by another build system.
load ../helpers
load ../scenarios/recipes

EXAMPLE=$ROOT/examples/two-libraries

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  expect "579 444 579" "0 0 0 via liba.so libb.so liba.so"
}

works() { assert_equal "$(outcome "$1")" "$EXPECTED"; }

# The program was built, and a launch fails.
is_broken() {
  [[ -x $1 ]] || return
  run outcome "$1"
  # shellcheck disable=SC2154 # set by run
  [[ $output == *"CUDA error"* || $output == *"status 1"[0-9][0-9]* ]] || assert_equal "$output" "a failed launch"
}

# from_deps NAME: puts the program first on PATH where .ci/run fetched it.
from_deps() { [[ ! -d $ROOT/.deps/$1 ]] || PATH=$ROOT/.deps/$1/bin:$PATH; }

copy_example() { cp "$EXAMPLE"/*.{cu,cuh} "$ROOT/tests/scenarios/main.cpp" "$1"; }
