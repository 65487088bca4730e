#!/usr/bin/env bats
# What was stored by the tools of format version 1 links and loads with today's.
# bats file_tags=slow
load fixture

FORMAT_1=1d9e50e

build_first_tools() { git -C "$ROOT" archive $FORMAT_1 | tar x && make -s -j "$(nproc)" CFLAGS=-O0; }

# first TOOL ARGUMENT...
first() { "$(once format-1 build_first_tools)/build/bin/$1" "${@:2}"; }

need_history() {
  need_libelf
  git -C "$ROOT" cat-file -e $FORMAT_1 2> /dev/null || skip "needs the repository's history"
  first cudasep-cc -arch="$ARCH" -dc -fPIC "$EXAMPLE"/{a,b,common}.cu
}

@test "objects, device links and libraries" {
  need_history
  first cudasep-cc -dlink a.o common.o -o a.dlink.o
  run -0 cudasep-link --cudasep-explain g++ -shared a.o common.o a.dlink.o "${CUDART_SHARED[@]}" -o liba.so
  refute_contains "$output" "setting a.dlink.o aside"
  first cudasep-cc -cudart shared -shared b.o common.o -o libb.so
  run -0 cudasep-link g++ main.o -L. -la -lb -o main
  assert_equal "$output" ""
  launches_from liba.so libb.so
  assert_equal "$(cudasep check --json main)" "$(first cudasep check --json main)"
}

@test "sealed archives, beside one of today" {
  need_history
  first cudasep-cc -lib --cudasep-seal --cudasep-symbol-prefix=a a.o common.o -o liba.a
  cudasep-cc -lib --cudasep-seal --cudasep-symbol-prefix=b b.o common.o -o libb.a
  cudasep-link g++ main.o liba.a libb.a "${CUDART_SHARED[@]}" -o main
  launches_from main main
  cudasep check main
}

@test "a group, of which one member is linked again" {
  need_history
  for name in a b; do g++ -shared -x c /dev/null -Wl,-soname,lib$name.so -o lib$name.so; done
  local group=(--cudasep-symbol-prefix=both g++ -shared -L. "${CUDART_SHARED[@]}")
  first cudasep-cc -dlink a.o b.o common.o -o hub.o
  first cudasep-link --cudasep-role=hub "${group[@]}" hub.o common.o -Wl,--no-as-needed -la -lb -o libhub.so
  first cudasep-link --cudasep-role=member "${group[@]}" a.o -Wl,--no-as-needed -lhub -o liba.so
  cudasep-link --cudasep-role=member "${group[@]}" b.o -Wl,--no-as-needed -lhub -o libb.so
  g++ main.o -L. -la -lb -Wl,-rpath-link,. -o main
  launches_from libhub.so libhub.so
  cudasep check main
}
