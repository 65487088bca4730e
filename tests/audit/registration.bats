#!/usr/bin/env bats
# Images that never register, or that are not the ones their objects need.
load audit

@test "an interposed registration names both files, the symbol, the effect and the cure" {
  shared_function
  run -1 cudasep check main
  assert_contains "$output" "cudasep: fault: modules of libb.so register with the device link of liba.so"
  assert_contains "$output" "symbols: __cudaRegisterLinkedBinary_"
  assert_contains "$output" "invalid device function"
  assert_contains "$output" "cure:    link the library with cudasep-cc"
  assert_contains "${lines[-1]}" "1 fault and 0 notes"
  assert_equal "$(faults liba.so)$(faults libb.so)" ""
}

@test "a duplicate symbol is no fault where versions keep the libraries apart" {
  example_objects
  for name in a b; do
    echo "LIB_$name { global: *; };" > $name.map
    device_link $name.dlink.o $name.o common.o
    shared lib$name.so $name.o common.o $name.dlink.o -Wl,--version-script=$name.map
  done
  calls_both
  assert_equal "$(reached ./main)" "$EACH_ITS_OWN"
  assert_equal "$(faults main)" ""
}

@test "plugins clash with RTLD_GLOBAL, and not with RTLD_LOCAL" {
  shared_function
  assert_equal "$(faults /bin/true liba.so libb.so)" interposed-registration
  assert_equal "$(faults --local /bin/true liba.so libb.so)" ""
}

@test "a module that the host link left to another library" {
  example_objects
  library a a.o common.o
  device_link b.dlink.o b.o common.o
  shared libb.so b.o b.dlink.o -L. -la
  calls_both
  assert_contains "$(reached ./main)" UNREGISTERED
  run -1 cudasep check main
  assert_contains "$output" "libb.so waits for modules that the host link left to liba.so [missing-module]"
}

@test "no device link is a fault, unless the program has it" {
  example_objects
  shared liba.so a.o common.o
  assert_equal "$(faults liba.so)" no-device-link
  device_link all.o a.o common.o
  caller_of_a all.o "${CUDART_SHARED[@]}"
  assert_equal "$(reached ./main)" main
  assert_equal "$(faults main)" ""
}

@test "a module that calls the program's device link from two libraries" {
  example_objects
  for name in a b; do shared lib$name.so common.o $name.o; done
  device_link all.o a.o b.o common.o
  g++ "$SCENARIOS/main.cpp" all.o -L. -la -lb "${CUDART_SHARED[@]}" -o main
  assert_contains "$(reached ./main)" UNREGISTERED
  assert_equal "$(faults main)" duplicate-module
}

@test "an image that never registers and has nothing to register is a note" {
  example_objects
  library common common.o
  device_link a.dlink.o a.o common.o
  shared liba.so a.o a.dlink.o -L. -lcommon
  caller_of_a
  assert_equal "$(reached ./main)" liba.so
  assert_equal "$(faults main)/$(notes main)" /unused-image
}

@test "a stale image is found by its code, its initial values and its kernels" {
  need jq
  compile_for -arch=sm_90
  object old.o "$FIXTURES/names.cu"
  device_link old.dlink.o old.o
  shared fresh.so old.o old.dlink.o
  assert_equal "$(faults fresh.so)" ""
  object new.o "$FIXTURES/names.cu" -DSTEP=3 -DEXTRA
  shared stale.so new.o old.dlink.o
  assert_equal "$(symbols_of stale-device-link stale.so)" $'added_later(int*)\nadvance_count\nplain\nvoid fill<int>(int*)'
}

@test "instructions that the device link reschedules are not stale" {
  nvcc --list-gpu-arch | grep -q compute_100 || skip "needs CUDA 12.8"
  compile_for -arch=sm_100
  object names.o "$FIXTURES/names.cu"
  library names names.o
  assert_equal "$(faults libnames.so)" ""
}

@test "a device link that lacks an object, or has an old one's id, is stale" {
  example_objects
  device_link old.dlink.o common.o
  shared added.so a.o common.o old.dlink.o
  assert_equal "$(faults added.so)" stale-device-link
  echo '__device__ int renamed() { return 0; }' > common.cu
  object new.o common.cu
  shared renamed.so new.o old.dlink.o
  assert_equal "$(faults renamed.so)" stale-device-link
}

@test "groups and sealed archives of cudasep.mk are clean" {
  cat > Makefile << END
CUDASEP_ARCHS := ${ARCH#sm_}
CUDASEP_SHARED := common a
CUDASEP_STATIC := sealed
CUDASEP_GROUPS := hub
CUDASEP_PROGRAMS := mixed
hub_MEMBERS := common a
common_SOURCES := $EXAMPLE/common.cu
a_SOURCES := $EXAMPLE/a.cu
a_USES := common
sealed_SOURCES := $EXAMPLE/b.cu $EXAMPLE/common.cu
sealed_SEALED := 1
mixed_SOURCES := $SCENARIOS/main.cpp
mixed_USES := a sealed
include $ROOT/mk/cudasep.mk
END
  run -0 make CUDASEP_BIN="$CUDASEP_BIN"
  refute_contains "$output" warning
  run -0 cudasep check --gpu "$ARCH" build/bin/mixed
  assert_contains "$output" "0 faults and 0 notes"
  assert_equal "$(faults build/lib/liba.so)" ""
  run -1 cudasep check --gpu sm_50 build/bin/mixed
  assert_contains "$output" "mixed has no code"
  assert_contains "$output" "liba.so has no code"
  run -0 cudasep inspect build/lib/libsealed.a
  assert_contains "$output" "sealed module b_cu"
}
