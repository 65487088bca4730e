# shellcheck shell=bash
# As link/fixture.bash, with the role set, and with libraries that share a counter: core.o holds it, and
# a.o and b.o have kernels that add to it through a function of core.o.
load ../link/fixture

setup() {
  mkdir "$BATS_TEST_TMPDIR"/{work,tmp}
  cd "$BATS_TEST_TMPDIR/work" || return
  export CUDASEP_ROLE=joined
  cp "$(once joined-fixture compile_counter)"/* .
  export TMPDIR=$BATS_TEST_TMPDIR/tmp LD_LIBRARY_PATH=.:$CUDA_LIB${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

COUNTER=$ROOT/tests/joined/counter

compile_counter() {
  cudasep-cc -arch="$ARCH" -dc -fPIC "$COUNTER"/{core,a,b}.cu &&
    g++ -c "$ROOT/tests/scenarios/main.cpp" && cc "$COUNTER/steps.c" -ldl -lpthread -o steps
}

# library NAME INPUT...
library() { cudasep-cc -cudart shared -shared "${@:2}" -L. -o "lib$1.so"; }

three_libraries() { library core core.o && library a a.o -lcore && library b b.o -lcore; }

# gives ON-A-GPU IMAGES COMMAND...: the command prints that on a GPU. With none, its launches reach those images.
gives() {
  local got
  got=$(RECORDER_ONLY=launch reached "${@:3}") || return
  assert_equal "$got" "$2" || return
  if have_gpu; then assert_equal "$("${@:3}")" "$1"; fi
}

# counts_in IMAGE: ./main counts in one image, which that file holds.
counts_in() { gives "1 11 12" "$1 $1 $1" ./main && cudasep check main; }

# complaint COMMAND...: what it prints on standard error, on a GPU or else with the recorder.
complaint() {
  if have_gpu; then "$@" 2>&1 > /dev/null; else recorded "$@" 2>&1 > /dev/null; fi | grep '^cudasep' || true
}
