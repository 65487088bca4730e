#!/usr/bin/env bats
# A kernel calls a device function that lives in a shared library, with no setting.
load fixture

library_of_common() {
  rm -f libcommon.a
  "$@" -arch="$ARCH" -cudart shared -shared common.o -o libcommon.so
}

@test "a stateless function is copied from a library, which may be nvcc's and stripped" {
  library_of_common "$NVCC"
  strip libcommon.so
  cured "Undefined reference" -L. -lcommon
  assert_contains "$(readelf -d liba.so)" libcommon.so
  cudasep check main
  host_linked cudasep-link g++ %.o -L. -lcommon
  both_work
  for_both cudasep-cc -dlink %.o -L. -lcommon -o %.dlink.o
  host_linked g++ %.o %.dlink.o
  both_work
}

@test "it is found in a library that one on the line needs" {
  library_of_common cudasep-cc
  cc -shared -x c /dev/null -L. -Wl,--no-as-needed -lcommon -o libmiddle.so
  cured "Undefined reference" -L. -lmiddle
}

@test "a const table comes along" {
  module common.o <<< '__device__ const int offsets[] = {123, 123};
__device__ int add_offset(int value) { return value + offsets[value & 1]; }'
  library_of_common cudasep-cc
  cured "Undefined reference" -L. -lcommon
}

@test "state and indirect calls are refused, with the name and the cure" {
  module common.o <<< '__device__ int calls; __device__ int add_offset(int value) { return value + ++calls; }'
  library_of_common cudasep-cc
  refused "add_offset(int)" libcommon.so "device variable calls" CUDASEP_ROLE=joined -- \
    cudasep-cc -shared a.o -L. -lcommon -o liba.so
  module common.o <<< '__device__ int add_offset(int value) { return reinterpret_cast<int (*)()>(long(value))(); }'
  library_of_common cudasep-cc
  refused "indirect call" CUDASEP_ROLE=joined -- cudasep-link g++ -shared a.o -L. -lcommon -o liba.so
}

@test "check reports a copy that is older than the library, and a new link mends it" {
  library_of_common cudasep-cc
  shared cudasep-cc -L. -lcommon
  both_work
  module common.o <<< '__device__ int add_offset(int value) { return value + 124; }'
  library_of_common cudasep-cc
  run -1 cudasep check main
  assert_contains "$output" "[stale-import]"
  shared cudasep-cc -L. -lcommon
  cudasep check main
}
