#!/usr/bin/env bats
load audit

# repair_all [--data]: puts repaired copies in the libraries' places.
repair_all() {
  local name before
  for name in lib?.so; do
    before=$(sha256sum < "$name")
    cudasep repair "$@" "$name" -o copy.so
    assert_equal "$(sha256sum < "$name")" "$before"
    mv copy.so "$name"
  done
}

works() {
  assert_equal "$(outcome ./main)" "$EXPECTED"
  assert_equal "$(LD_BIND_NOW=1 outcome ./main)" "$EXPECTED"
  assert_equal "$(faults main lib?.so)" ""
}

# repaired SCENARIO: functions suffice with CUDA 13, which hides the shadows of variables.
repaired() {
  fails "$1" nvcc
  strip lib?.so
  if ((CUDA_MAJOR < 13)); then repair_all --data; else repair_all; fi
  works
}

# needs_data SCENARIO SYMBOL
needs_data() {
  fails "$1" nvcc
  run -0 repair_all
  assert_contains "$output" "not cured"
  assert_contains "$output" "$2"
  EXPECTED=${EXPECTED/libb.so liba.so libb.so/liba.so libb.so} # repaired libraries do not follow
  assert_differs "$(outcome ./main)" "$EXPECTED"
  run -0 repair_all --data
  refute_contains "$output" "not cured"
  works
}

@test "repair: a device function in two libraries" { repaired shared_function; }
@test "repair: a template's launcher" { repaired template_kernel; }
@test "repair: a setter of constant memory" { repaired constant_setter; }
@test "repair: plugins" { repaired plugin_reload; }
@test "repair: dynamic parallelism" { repaired dynamic_parallelism; }
@test "repair: a host singleton stays one" { repaired host_singleton; }
@test "repair: a program's hook stays in force" { repaired program_overrides_hook; }
@test "repair: a vtable, on request" { needs_data virtual_launcher "vtable for"; }
@test "repair: an upload guard, on request" { needs_data inline_upload_guard "uploaded"; }

# stripped_launcher JUDGE: JUDGE is given what the program prints on a GPU.
stripped_launcher() {
  for name in a b; do
    whole $name.o "$FIXTURES/generic-launcher.cu" -DRUN=run_$name -O0
    shared_static lib$name.so $name.o -s
  done
  calls_both
  repair_all
  assert_equal "$(faults main)" ""
  "$1" "9 9 9"
}
@test "repair: a stripped launcher with the static runtime" { stripped_launcher true; }
@test "on a GPU: repair: a stripped launcher with the static runtime" { on_gpu stripped_launcher; }

@test "only bytes of .dynsym change, the mode stays, and a second repair changes nothing" {
  constant_setter
  chmod 750 liba.so
  cudasep repair liba.so -o once.so
  cudasep repair once.so -o twice.so
  cmp once.so twice.so
  assert_equal "$(stat -c %a once.so)" 750
  assert_equal "$(cmp -l liba.so once.so | wc -l)" "$(readelf -W --dyn-syms once.so | grep -c 'HIDDEN\|PROTECTED')"
  assert_contains "$(readelf -W --dyn-syms once.so | grep upload_factor)" PROTECTED
}

@test "repair says what it cannot cure, and leaves a deferred device link working" {
  example_objects
  shared deferred.so a.o common.o
  run -1 cudasep repair deferred.so -o liba.so
  assert_contains "$output" "not cured"
  assert_contains "$output" no-device-link
  device_link all.o a.o common.o
  caller_of_a all.o "${CUDART_SHARED[@]}"
  assert_equal "$(reached ./main)" main
}

@test "repair refuses to overwrite its input, and writes nothing when it fails" {
  shared_function
  ln -s liba.so link.so
  ln liba.so hard.so
  for name in liba.so link.so hard.so; do
    run -2 cudasep repair liba.so -o $name
    assert_contains "$output" "is the input"
  done
  mkdir out
  run -2 cudasep repair main -o out/main
  assert_contains "$output" "repair its libraries"
  run -2 cudasep repair a.o -o out/a.o
  run -2 bash -c 'ulimit -f 4; cudasep repair liba.so -o out/liba.so'
  assert_contains "$output" "make room"
  assert_equal "$(ls -A out)" ""
}
