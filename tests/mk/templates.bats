#!/usr/bin/env bats
# Each template builds and passes its check. With a GPU it runs; with none, the recording runtime shows
# which images it reaches, and the template notices that its kernels did not run.
load project

# start TEMPLATE
start() {
  cudasep new "$1" "my $1" && cd "my $1" || return
  # The programs under test need not lie beside this checkout's cudasep.mk.
  export CUDASEP_MK=${ROOT// /\\ }/mk/cudasep.mk
  make -s all check 2> warnings
  assert_equal "$(cat warnings)" ""
  make -q
}

# runs TEXT IMAGES [MAKE ARGUMENTS...]
runs() {
  if have_gpu; then
    assert_contains "$(make -s run "${@:3}")" "$1"
  else
    run -2 --separate-stderr reached make -s run "${@:3}"
    assert_equal "$output" "$2"
  fi
}

@test "shared-libraries" {
  start shared-libraries
  runs "value 57, slope 85: ok" "libvalues.so.1 libslopes.so.1 libvalues.so.1 libslopes.so.1"
}

@test "plugin, with the shared and the static runtime" {
  start plugin
  runs $'runtime sees\nok' "libtwice.so libtwice.so libsquare.so libsquare.so"
  have_gpu || assert_contains "$(cat "$RECORDED_OUTPUT")" "runtime sees"
  local static=(CUDASEP_RUNTIME=static)
  have_gpu || { recorder_link_flags; static+=(LDFLAGS="${RECORDER_LINK_FLAGS[*]}"); }
  make -s "${static[@]}"
  runs $'does not see\nok' "libtwice.so libtwice.so libsquare.so libsquare.so" "${static[@]}"
  have_gpu || assert_contains "$(cat "$RECORDED_OUTPUT")" "does not see"
}

@test "device-group" {
  start device-group
  runs "total area 25: ok" "libgeometry.so libgeometry.so libgeometry.so libgeometry.so libgeometry.so"
}

# bats test_tags=slow
@test "joined-libraries, which are refused as private ones with static runtimes" {
  start joined-libraries
  runs "position 21 after 8 lookups: ok" "demo demo demo"
  run ! make CUDASEP_ROLE=private CUDASEP_RUNTIME=static
  assert_contains "$output" "would not share the device variable"
}

@test "run-time-kernel" {
  start run-time-kernel
  assert_contains "$(exports build/lib/libhistogram.so)" cudasep_ptx
  need_gpu
  python3 -c 'import cupy' || skip "needs CuPy"
  assert_contains "$(make -s run)" "bins 5 2 1 2 ok"
}

@test "python-extension" {
  need python3
  [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] || skip "needs Python.h"
  start python-extension
  assert_equal "$(exports build/lib/sums.abi3.so)" PyInit_sums
  runs "total 59542, longest 178: ok" "sums.abi3.so peaks.abi3.so"
}

# bats test_tags=slow
@test "python-package, by its README, with neither cudasep nor nvcc on PATH" {
  need python3 cmake
  python3 -m pip download -q --no-deps -d downloads scikit-build-core || skip "needs a Python package index"
  cudasep new python-package package
  cd package
  python3 "$ROOT/packaging/python/cudasep_wheel.py" "$CUDASEP_BIN" built
  python3 -m venv tools
  # shellcheck disable=SC2016 # Markdown's backquotes
  sed -n '/^## Publish/q; /^```sh/,/^```$/ { /^```/!p }' README.md > steps
  run -0 env PATH="$PWD/tools/bin:/usr/bin:/bin" CUDASEP="$(echo built/*.whl)" CUDACXX="$NVCC" CUDAARCHS="${ARCH#sm_}" bash -e steps
  assert_contains "${lines[-1]}" "0 faults and 0 notes"
  if have_gpu; then
    assert_contains "$(user/bin/python main.py)" "counts 1 11 12 32 34 ok"
  else
    RECORDER_ONLY=launch run -1 --separate-stderr reached user/bin/python main.py
    assert_equal "$output" "libtally_core.so LINKED libtally_core.so LINKED libtally_core.so"
  fi
}

@test "driver-image" {
  start driver-image
  assert_contains "$(cudasep inspect build/lib/tree.fatbin)" "child(int)"
  need_gpu
  run -0 make -s run
  assert_contains "$output" "parent 1 launches 3 children"
  assert_contains "$output" "tree.fatbin: total 36: ok"
  assert_contains "$output" "tree-debug.fatbin: total 36: ok"
}

@test "a template finds cudasep on PATH, and says so when it is absent" {
  cp -r "$ROOT/templates/device-group/." .
  assert_contains "$(make help)" "libgeometry.so"
  run -2 env PATH=/nowhere "$(command -v make)"
  assert_contains "$output" "put cudasep on PATH or set CUDASEP_MK"
}
