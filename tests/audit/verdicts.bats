#!/usr/bin/env bats
# check's verdict against what the program really does: on a GPU, or else under the recording runtime.
# bats file_tags=slow
load audit

# judged: the build in the working folder has a fault exactly if it misbehaves, stripped or not.
judged() {
  local verdict
  verdict=$(faults main ./*.so)
  if [[ $(outcome ./main) == "$EXPECTED" ]]; then assert_equal "$verdict" ""; else assert_differs "$verdict" ""; fi
  refute_contains "faults: $verdict" check-failed
  strip main ./*.so
  assert_equal "$(faults main ./*.so)" "$verdict"
}

# Replaces the recipes' own, to add LIBRARY_FLAGS.
library() { _link "lib$1.so" "${@:2}" -- -shared "${LIBRARY_FLAGS[@]}"; }

# agrees SCENARIO FAULT: that is among the faults of the plain nvcc build.
agrees() {
  LIBRARY_FLAGS=()
  build "$1" nvcc
  assert_contains "$(faults main ./*.so)" "$2"
  judged
  # This linker option takes a program's hook away, which is no device fault.
  [[ $1 != program_overrides_hook ]] || return 0
  LIBRARY_FLAGS=(-Xlinker -Bsymbolic-functions)
  build "$1" nvcc
  judged
}

@test "verdict: a device function in two libraries" { agrees shared_function interposed-registration; }
@test "verdict: a common archive" { agrees static_archive interposed-registration; }
@test "verdict: an object in the program and its library" { agrees program_shares_object interposed-registration; }
@test "verdict: plugins" { agrees plugin_reload interposed-registration; }
@test "verdict: a template's launcher" { agrees template_kernel interposed-launcher; }
@test "verdict: a virtual launcher" { agrees virtual_launcher interposed-vtable; }
@test "verdict: a setter of constant memory" { agrees constant_setter interposed-launcher; }
@test "verdict: a device variable" { agrees device_variable interposed-registration; }
@test "verdict: an inline upload guard" {
  agrees inline_upload_guard interposed-launcher
  assert_contains "$(faults main)" shared-guard # once each library calls its own function
}
@test "verdict: a managed variable" { agrees managed_variable interposed-registration; }
@test "verdict: dynamic parallelism" { agrees dynamic_parallelism interposed-registration; }
@test "verdict: a host singleton" { agrees host_singleton interposed-registration; }
@test "verdict: a program's hook" { agrees program_overrides_hook interposed-registration; }

@test "builds of cudasep's have no fault" {
  for scenario in virtual_launcher inline_upload_guard host_singleton program_overrides_hook; do
    build $scenario dlink
    assert_equal "$(faults main)" ""
    judged
  done
}

@test "verdicts hold with gold, lld and mold, and with packed relocations" {
  need ld.gold ld.lld mold
  for LINKER in gold lld mold; do
    LIBRARY_FLAGS=(-Xlinker --gc-sections)
    [[ $LINKER == gold ]] || LIBRARY_FLAGS+=(-z pack-relative-relocs -z now)
    build virtual_launcher nvcc
    assert_contains "$(faults main)" interposed-vtable
    judged
    LIBRARY_FLAGS+=(-Xlinker -Bsymbolic-functions)
    build inline_upload_guard nvcc
    assert_contains "$(faults main)" shared-guard
    judged
  done
}

@test "with CUDA 12, exported stubs and shadows are faults too" {
  need "$ROOT/.deps/cuda-12.9/bin/nvcc"
  use_toolkit "$ROOT/.deps/cuda-12.9/bin/nvcc"
  build device_variable nvcc
  assert_equal "$(faults main)" "interposed-registration interposed-variable"
  build template_kernel nvcc
  assert_equal "$(faults main)" "interposed-kernel interposed-launcher"
  judged
}
