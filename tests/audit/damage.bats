#!/usr/bin/env bats
# Damaged files get a message and status 2.
# bats file_tags=slow
load audit

samples() {
  constant_setter
  ar rcs libparts.a a.o common.o
  compile_once names.fatbin nvcc -arch=sm_90 -fatbin "$FIXTURES/names.cu"
  compile_once names.cubin nvcc -arch=sm_90 -cubin "$FIXTURES/names.cu"
  compile_once names.ptx nvcc -arch=sm_90 -ptx "$FIXTURES/names.cu"
}

# refused FILE MESSAGE [COMMAND...]
refused() {
  local file=$1 message=$2 command
  shift 2
  (($#)) || set -- check inspect graph
  for command; do
    run -2 timeout 10 cudasep "$command" "$file"
    assert_contains "$output" "cudasep: error: $file"
    assert_contains "$output" "$message"
  done
}

# spoil FILE OFFSET: the copy `bad`, with four bytes set high.
spoil() { cp "$1" bad && printf '\xff\xff\xff\x7f' | dd of=bad bs=1 seek=$(($2)) conv=notrunc status=none; }

offset_of() { readelf -SW "$1" | sed -n "s/.* $2  *[A-Z_a-z]*  *[0-9a-f]* \([0-9a-f]*\) .*/0x\1/p"; }

@test "what is no built file is refused with the cause" {
  : > empty
  echo 'INPUT(-lm)' > script.so
  mkfifo pipe
  head -c 100 /dev/zero > zeros
  refused absent "No such file"
  refused empty "is empty"
  refused script.so "is text"
  refused zeros "of no known kind"
  refused pipe "not a regular file"
  refused . "not a regular file"
}

@test "every truncation is refused" {
  samples
  for file in liba.so a.o libparts.a names.fatbin; do
    size=$(stat -c %s $file)
    for length in 10 40 100 $((size / 2)) $((size - 9)); do
      head -c $length $file > bad
      refused bad "truncated or damaged" check inspect
    done
  done
}

@test "each corrupt field has its own message" {
  samples
  spoil liba.so 40
  refused bad "section table"
  spoil liba.so "$(offset_of liba.so .dynsym) + 24"
  refused bad "a symbol's name lies outside"
  spoil liba.so "$(offset_of liba.so .dynamic) + 8"
  refused bad "a name for the loader lies outside"
  spoil liba.so "$(offset_of liba.so .rela.dyn) + 12"
  refused bad "a relocation names no symbol"
  spoil liba.so "$(offset_of liba.so .nv_fatbin)"
  refused bad "a fat binary's header is bad"
  spoil liba.so "$(offset_of liba.so .nv_fatbin) + 8"
  refused bad "a fat binary lies past its end"
  spoil liba.so "$(offset_of liba.so __nv_relfatbin) + 24"
  refused bad "entry lies past its end"
  spoil libparts.a 66
  refused bad "a member's header is bad"
  run -2 cudasep repair bad -o out.so
  [[ ! -e out.so ]]
}

@test "a damaged library is named, not the program that needs it" {
  samples
  truncate -s 3000 libb.so
  run -2 cudasep check main
  assert_contains "$output" "libb.so: is truncated or damaged"
}

@test "a file without a section table is refused, not passed" {
  samples
  head -c 8 /dev/zero | dd of=liba.so bs=1 seek=40 conv=notrunc status=none
  head -c 4 /dev/zero | dd of=liba.so bs=1 seek=60 conv=notrunc status=none
  refused liba.so "has no section table"
}

@test "seeded mutations crash no reader, under ASan and UBSan" {
  samples
  run -0 sanitized elf_fuzz 1 3000 liba.so main a.o names.cubin
  assert_contains "$output" inputs
  run -0 sanitized archive_fuzz 1 3000 libparts.a
  assert_contains "$output" inputs
  run -0 sanitized fatbin_fuzz 1 3000 names.fatbin names.ptx
  assert_contains "$output" inputs
}
