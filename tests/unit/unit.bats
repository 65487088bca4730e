#!/usr/bin/env bats
# The C code's own tests, under ASan and UBSan.
load ../helpers

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

@test "command lines" { sanitized command_line_test; }
@test "linker scripts, PTX and --dryrun" { sanitized text_formats_test; }
@test "names, architectures and tables" { sanitized model_test; }
@test "which joined files share an image" { sanitized joined_set_test; }
@test "the code that libraries carry" { sanitized runtime_test; }

@test "the carried decoders undo LZ4 and zstd" {
  cat "$ROOT"/src/runtime/*/*.c > text
  head -c 300000 "$CUDASEP_BIN/cudasep" > binary
  head -c 200000 /dev/zero > zeros
  for file in text binary zeros; do sanitized unpack_test $file; done
}

@test "the x86-64 decoder finds the instructions that objdump finds" {
  [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 system's libraries"
  local library
  for library in libc.so.6 libm.so.6 libstdc++.so.6; do
    objdump -d -j .text --insn-width=15 "$(g++ -print-file-name=$library)" | cut -sf 2,3 > listing
    run -0 sanitized decoder_test < listing
    ((output > 50000))
  done
}

@test "on random link lines, the chosen archive members are ld's own" {
  for seed in 1 2 3 4; do
    rm -rf "${BATS_TEST_TMPDIR:?}"/*
    sanitized selection_test $seed 100
  done
}

@test "mutated command lines and response files never crash their readers" {
  printf '%s\n' -arch=sm_90 -dlink a.o -Xlinker '-rpath,"a,b"' -Wl,-soname,x,@r -o out -L. -lm -Xcompiler=-Wl\\,-z -x cu > line
  printf '%s\r\n' '"a b" c\ d '"'e'" 'GROUP(a AS_NEEDED(-lb)) /* c */ { global: x; };' '#$ nvlink --arch=sm_90 -o "x"' > text
  run -0 sanitized command_line_fuzz 1 5000 line
  assert_equal "$output" "5000 inputs"
  run -0 sanitized text_fuzz 1 5000 text
  assert_equal "$output" "5000 inputs"
}
