# shellcheck shell=bash
# Small programs of several libraries. Each function builds ./main by the current recipe (recipes.bash)
# and says what it must do.
SCENARIOS=$ROOT/tests/scenarios
EXAMPLE=$ROOT/examples/two-libraries
EACH_ITS_OWN="liba.so libb.so liba.so"

example_objects() {
  local name
  for name in a b common; do object $name.o "$EXAMPLE/$name.cu"; done
}

# twin_objects NAME: a.o and b.o from one source (library.cuh).
twin_objects() {
  object a.o "$SCENARIOS/$1.cu" -DLIBRARY=a -DNUMBER=1
  object b.o "$SCENARIOS/$1.cu" -DLIBRARY=b -DNUMBER=2
}

# two_libraries [INPUT...]: liba.so and libb.so, which both hold the inputs.
two_libraries() {
  library a a.o "$@"
  library b b.o "$@"
}

calls_both() { program "$SCENARIOS/main.cpp" "$@" -- -la -lb; }

# twins NAME COMMON-SOURCE
twins() {
  twin_objects "$1"
  object common.o "$2"
  two_libraries common.o
  calls_both "${@:3}"
}

shared_function() {
  example_objects
  two_libraries common.o
  calls_both
  expect "579 444 579" "0 0 0 via $EACH_ITS_OWN"
}

static_archive() {
  example_objects
  object unused.o "$SCENARIOS/unused.cu"
  ar rcsD libcommon.a unused.o common.o
  two_libraries libcommon.a
  calls_both
  expect "579 444 579" "0 0 0 via $EACH_ITS_OWN"
}

whole_archive() {
  local name
  example_objects
  for name in a b; do
    ar rcsD $name-parts.a $name.o common.o
    library $name whole:$name-parts.a
  done
  calls_both
  expect "579 444 579" "0 0 0 via $EACH_ITS_OWN"
}

program_shares_object() {
  example_objects
  library a a.o common.o
  program "$SCENARIOS/main.cpp" b.o common.o -- -la
  expect "579 444 579" "0 0 0 via liba.so main liba.so"
}

plugin_reload() {
  example_objects
  two_libraries common.o
  program "$SCENARIOS/reload.cpp" -- -ldl
  expect "579;444;579;444;" "0;0;0;0; via $EACH_ITS_OWN libb.so"
}

template_kernel() {
  object a.o "$ROOT/examples/template-kernel/a.cu"
  object b.o "$ROOT/examples/template-kernel/b.cu"
  two_libraries
  calls_both
  expect "1 2 1" "0 0 0 via $EACH_ITS_OWN"
}

virtual_launcher() {
  twin_objects virtual-launcher
  two_libraries
  calls_both
  expect "1 2 1" "0 0 0 via $EACH_ITS_OWN"
}

constant_setter() {
  twins constant-setter "$SCENARIOS/state.cu"
  expect "11 22 11" "0 0 0 via liba.so liba.so libb.so libb.so liba.so liba.so"
}

device_variable() {
  twins device-variable "$SCENARIOS/state.cu"
  expect "1 4 2" "0 0 0 via liba.so liba.so libb.so libb.so liba.so liba.so"
}

inline_upload_guard() {
  twins inline-upload-guard "$SCENARIOS/state.cu"
  # Until it uploads, b follows a.
  expect "7 14 7" "0 0 0 via liba.so libb.so liba.so libb.so libb.so liba.so"
}

managed_variable() {
  twins managed-variable "$SCENARIOS/managed-state.cu"
  expect "11 11 22" "1 1 2 via liba.so liba.so libb.so libb.so liba.so liba.so"
}

dynamic_parallelism() {
  twins dynamic-parallelism "$SCENARIOS/nested-launch.cu"
  expect "2 4 2" "0 0 0 via $EACH_ITS_OWN"
}

host_singleton() {
  twins host-meaning "$EXAMPLE/common.cu"
  expect "1123 2123 3123" "1000 2000 3000 via $EACH_ITS_OWN"
}

program_overrides_hook() {
  object hook.o "$SCENARIOS/hook.cpp"
  twins host-meaning "$EXAMPLE/common.cu" hook.o
  expect "51123 52123 53123" "51000 52000 53000 via $EACH_ITS_OWN"
}

static_initializer() {
  twins static-initializer "$EXAMPLE/common.cu"
  expect "124 125 124" "0 0 0 via libb.so liba.so"
}

last_error() {
  object a.o "$ROOT/examples/lost-error/library.cu"
  library a a.o
  program "$ROOT/examples/lost-error/main.cpp" -- -la
  expect "the caller sees the error" "the caller sees the error via liba.so"
}
