#!/usr/bin/env bats
# Host code and host data that stand for one image and are shared with another.
load audit

# twin_libraries LINK FIXTURE FLAG-FOR-A FLAG-FOR-B
twin_libraries() {
  whole a.o "$FIXTURES/$2" -DRUN=run_a "$3"
  whole b.o "$FIXTURES/$2" -DRUN=run_b "$4"
  "$1" liba.so a.o
  "$1" libb.so b.o
  calls_both
}

# shared_launcher JUDGE: JUDGE is given what the program prints on a GPU.
shared_launcher() {
  twin_libraries shared header-launcher.cu -DFILL=1 -DFILL=2
  run -1 cudasep check main
  assert_contains "$output" "void launch_fill<int>(int*)"
  "$1" "1 1 1"
  twin_libraries shared header-launcher.cu -DFILL=1 -DFILL=1
  assert_equal "$(faults main)/$(notes main)" /identical-kernels
  "$1" "1 1 1"
}
@test "a shared launcher is a fault if the kernels differ, and a note if they are the same" { shared_launcher true; }
@test "on a GPU: a shared launcher is a fault if the kernels differ, and a note if they are the same" { on_gpu shared_launcher; }

# generic_launcher JUDGE: JUDGE is given what the program prints on a GPU.
generic_launcher() {
  twin_libraries shared generic-launcher.cu -O0 -O0
  assert_equal "$(faults main)" ""
  "$1" "9 9 9"
  twin_libraries shared_static generic-launcher.cu -O0 -O0
  assert_equal "$(faults main)" split-runtime
  "$1" "9 -1 9"
  strip lib?.so
  assert_equal "$(faults main)" split-runtime
}
@test "a launcher that is given its kernel is a fault only across runtimes" { generic_launcher true; }
@test "on a GPU: a launcher that is given its kernel is a fault only across runtimes" { on_gpu generic_launcher; }

# foreign_kernel JUDGE: JUDGE is given what the program prints on a GPU.
foreign_kernel() {
  ((CUDA_MAJOR < 13)) || flags=(-device-entity-has-hidden-visibility=false)
  whole owner.o "$FIXTURES/exported-kernel.cu" -DOWNER "${flags[@]}"
  whole a.o "$FIXTURES/exported-kernel.cu" "${flags[@]}"
  shared libowner.so owner.o
  shared liba.so a.o -L. -lowner
  caller_of_a
  assert_equal "$(faults main)" ""
  "$1" 5
  shared_static libowner.so owner.o
  shared_static liba.so a.o -L. -lowner
  assert_equal "$(faults main)" split-runtime
  "$1" 0
}
@test "launching another library's kernel is a fault only across runtimes" { foreign_kernel true; }
@test "on a GPU: launching another library's kernel is a fault only across runtimes" { on_gpu foreign_kernel; }

@test "the tag objects of libcu++ are no device state" {
  ((CUDA_MAJOR >= 13)) || skip "needs CUDA 13"
  cat > tags.cu << 'END'
#include <cuda/std/utility>
const void *tag() { return &cuda::std::in_place; }
END
  whole tags.o tags.cu
  shared liba.so tags.o
  cp liba.so libb.so
  assert_contains "$(nm -D --defined-only liba.so)" in_place
  assert_equal "$(faults liba.so libb.so)" ""
}

# guards_at FLAG...: one object in two libraries, whose functions bind locally and whose data is shared.
guards_at() {
  need jq
  whole guards.o "$FIXTURES/guards.cu" "$@"
  shared liba.so guards.o -Wl,-Bsymbolic-functions -s
  cp liba.so libb.so
  assert_equal "$(symbols_of shared-guard liba.so libb.so | sed 's/.*:://' | sort | xargs)" \
    "guard_accessor guard_atomic guard_devices guard_flag guard_last guard_object guard_once guard_static guard_thread guard_users"
}

@test "guards are told from other host data, unoptimized" { guards_at -O0; }
@test "guards are told from other host data, optimized" { guards_at -O2; }

@test "x86-64 and AArch64 code read alike" {
  need clang ld.lld jq
  for target in x86_64 aarch64; do
    for level in -O0 -O2; do
      clang --target=$target-linux-gnu $level -fPIC -fsemantic-interposition -funwind-tables -nostdlib -shared -s \
        -fuse-ld=lld "$FIXTURES/registration.c" -o liba.so
      cp liba.so libb.so
      assert_equal "$(symbols_of interposed-launcher liba.so libb.so)" launcher
      assert_equal "$(symbols_of shared-guard liba.so libb.so)" uploaded
    done
  done
}

@test "a guard is shared with a program, also one at a fixed position" {
  cc -O2 -fPIC -shared "$FIXTURES/registration.c" -Dentry=entry_a -Wl,-Bsymbolic-functions -o liba.so
  for position in -pie -no-pie; do
    echo 'void entry(void), entry_a(void); int main(void) { entry_a(), entry(); }' |
      cc -O2 -x c - "$FIXTURES/registration.c" -x none "-f${position#-}" $position \
      -Wl,--no-as-needed -L. -la "${CUDART_SHARED[@]}" -o main
    assert_equal "$(faults main)" shared-guard
  done
}
