#!/usr/bin/env bats
load audit

# names_as KIND [FLAGS...]: names.KIND
names_as() { compile_once "names.$1" nvcc -arch=sm_90 "-$1" "${@:2}" "$FIXTURES/names.cu"; }

# summary FILE
summary() {
  cudasep inspect --json "$1" | jq -r '[.kind, ([.units[].architectures[].arch] | unique[]),
    ([.units[] | .kernels[], .variables[] | .name] | unique[])] | join(" ")'
}

NAMES="never_launched(int*) plain plain_kernel private_count settings::threshold void fill<int>(int*) weights"

@test "every kind of file lists the same kernels and variables" {
  need jq
  names_as cubin
  names_as ptx
  names_as fatbin
  compile_for -arch=sm_90
  object names.o "$FIXTURES/names.cu"
  echo 'int host;' | cc -c -x c - -o host.o
  ar rcs libnames.a host.o names.o
  ar rcsT libthin.a names.o
  library names names.o
  echo 'int main() {}' | g++ -x c++ - -x none names.o libnames.so.dlink.o "${CUDART_STATIC[@]}" -s -o main
  sed 's/$/\r/' names.ptx > 'crlf.text'
  assert_equal "$(summary names.cubin)" "cubin sm_90 $NAMES"
  assert_equal "$(summary names.ptx)" "ptx compute_90 $NAMES"
  assert_equal "$(summary crlf.text)" "ptx compute_90 $NAMES"
  for pair in fatbin:names.fatbin object:names.o archive:libnames.a archive:libthin.a library:libnames.so program:main; do
    assert_equal "$(summary "${pair#*:}")" "${pair%:*} compute_90 sm_90 $NAMES"
  done
  run -0 cudasep inspect libnames.so
  assert_contains "$output" "runtime: libcudart.so.$CUDA_MAJOR"
  assert_contains "$output" "device link of names_cu"
  assert_contains "$output" "module names_cu"
  assert_contains "$(cudasep inspect main)" "runtime: static"
  assert_contains "$(cudasep inspect libnames.a)" "libnames.a(names.o)"
  assert_equal "$(cudasep inspect host.o)" "host.o: object, no device code"
}

@test "compressed code is read, and its sizes are the real ones" {
  need jq
  nvcc --help | grep -q compress-mode || skip "needs CUDA 12.8"
  names_as cubin
  for pair in speed:lz4 size:zstd; do
    names_as fatbin -Xfatbin -compress-all --compress-mode=${pair%:*}
    assert_equal "$(summary names.fatbin)" "fatbin compute_90 sm_90 $NAMES"
    assert_equal "$(cudasep inspect --json names.fatbin | jq -r '.units[].architectures[] | select(.form == "cubin") |
      "\(.compression) \(.size) \(.stored_size < .size)"')" "${pair#*:} $(stat -c %s names.cubin) true"
  done
}

@test "a cubin's suffix is read" {
  compile_once special.cubin nvcc -arch=sm_90a -cubin "$FIXTURES/names.cu"
  assert_contains "$(cudasep inspect special.cubin)" "sm_90a "
}

# answer NAME FILE
answer() { cudasep inspect --find "$@" | sed -n '1s/^cudasep: .*: \([a-z-]*\): [ti].*/\1/p'; }

@test "--find says why the driver does not find a name" {
  names_as cubin
  run -0 cudasep inspect --find plain_kernel names.cubin
  run -1 cudasep inspect --find threshold names.cubin
  assert_contains "$output" "mangled"
  assert_contains "$output" "_ZN8settings9thresholdE (settings::threshold)"
  run -0 cudasep inspect --find _ZN8settings9thresholdE names.cubin
  for name in settings::threshold fill 'fill<int>' never_launched; do assert_equal "$(answer "$name" names.cubin)" mangled; done
  for name in thresh old int; do assert_equal "$(answer $name names.cubin)" absent; done
}

@test "--find knows static names, device functions, and what a device link drops or has yet to supply" {
  need jq
  object names.o "$FIXTURES/names.cu"
  library names names.o
  assert_equal "$(answer private_count libnames.so)" static
  assert_equal "$(answer advance_count libnames.so)" device-function
  assert_equal "$(answer never_launched libnames.so)" dropped
  example_objects
  assert_equal "$(answer add_offset a.o)" undefined
  run -1 cudasep inspect --json --find private_count libnames.so
  assert_contains "$(jq -r '.answer, .matches[].mangled' <<< "$output")" $'static\n__nv_static_'
}
