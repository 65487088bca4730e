#!/usr/bin/env bats
# shellcheck disable=SC2034 # scenarios/recipes.bash reads the settings
# Every scenario by every recipe. `cured` first checks that plain nvcc gets the scenario wrong.
load helpers
load scenarios/recipes
load scenarios/scenarios

@test "a device function in two libraries" { cured shared_function; }
# bats test_tags=slow
@test "common code from an archive with an unused member" { cured static_archive; }
# bats test_tags=slow
@test "libraries made wholly of archives" { cured whole_archive; }
# bats test_tags=slow
@test "a program and its library hold the same object" { cured program_shares_object; }
@test "plugins are closed and opened again" { cured plugin_reload; }
@test "both libraries instantiate a template kernel" { cured template_kernel; }
# bats test_tags=slow
@test "a launch behind a virtual call" { cured virtual_launcher; }
@test "a common host function fills constant memory" { cured constant_setter; }
# bats test_tags=slow
@test "each library reads its own device variable" { cured device_variable; }
@test "an inline function uploads once, under its own static" { cured inline_upload_guard; }
@test "each library has its own managed variable" { cured managed_variable; }
@test "both libraries hold the device runtime" { cured dynamic_parallelism; }
@test "an inline function's static stays one object in the process" { cured host_singleton; }
@test "the program overrides a library's weak hook" { cured program_overrides_hook; }

@test "a static initializer launches a kernel, when cudasep-cc compiled it" {
  cured static_initializer one-step-shared one-step-static dlink link
}

@test "a caller sees its library's launch error with the shared runtime only" {
  fails last_error one-step-static
  holds last_error one-step-shared dlink link link-alone
}

# bats test_tags=slow
@test "binding holds at -O2" {
  COMPILE_FLAGS=(-O2)
  for scenario in template_kernel virtual_launcher constant_setter inline_upload_guard; do
    holds $scenario dlink link
  done
  cured template_kernel link-alone
}

@test "cudasep-link corrects plain nvcc's device link" {
  for scenario in shared_function static_archive template_kernel dynamic_parallelism; do holds $scenario relink; done
}

# bats test_tags=slow
@test "a script that hides its symbols needs only the compiler's name changed" {
  COMPILE_FLAGS=(-Xcompiler -fvisibility=hidden)
  cured shared_function dlink
}

@test "a device function in another library uses that library's variable" {
  RECIPE="link"
  cd "$BATS_TEST_TMPDIR"
  choose_driver
  twin_objects across-libraries
  object state.o "$SCENARIOS/state.cu"
  library state state.o
  run ! nvcc -arch="$ARCH" -shared a.o -L. -lstate -o liba.so
  assert_contains "$output" "Undefined reference"
  for name in a b; do cudasep-cc -cudart shared -shared $name.o -L. -lstate -o lib$name.so; done
  object main.o "$SCENARIOS/main.cpp"
  g++ main.o -L. -la -lb -Wl,-rpath-link,. -o main
  expect "1 3 4" "0 0 0 via LINKED LINKED LINKED"
  assert_equal "$(RECORDER_ONLY=launch outcome ./main)" "$EXPECTED"
}
