#!/usr/bin/env bats
# What a library binds against a rival, and what keeps its ordinary meaning.
# shellcheck disable=SC2153 # NVCC is set by the helpers
load fixture

mixed_object() {
  module mixed.o "$@" << 'END'
#include <cstdlib>
#include <mutex>
static __constant__ int table;
__device__ int strong() { return 1; }
template <class T> __global__ void kernel(T) { if (strong() > table) __trap(); }
struct Task { virtual void launch() { kernel<<<1, 1>>>(0); } virtual ~Task() {} };
inline int &singleton() { static int count; return count; }
inline void upload(int value) { cudaMemcpyToSymbol(table, &value, sizeof value); }
inline void flag_once() { static bool done; if (!done) upload(1); done = true; }
inline void std_once() { static std::once_flag flag; std::call_once(flag, [] { upload(2); }); }
#ifndef __CUDA_ARCH__
void *operator new(size_t size) { void *block; cudaMallocHost(&block, size); return block; }
#endif
extern "C" {
int shared_counter;
__attribute__((weak)) void hook() { cudaDeviceSynchronize(); }
int host_only() { return ++singleton() + shared_counter; }
void launcher() { flag_once(); std_once(); ++singleton(); kernel<<<1, 1>>>(0); }
extern void (*const operations[])() = {launcher};
void *everything[] = {(void *)hook, (void *)host_only, (void *)launcher, (void *)operations, &shared_counter};
void *make() { throw new Task; }
}
END
}

assert_binding() {
  local names
  names=$(left_to_rival "$1")
  for name in hook host_only shared_counter _Znwm _ZTI4Task _ZZ9singletonvE5count; do assert_contains "$names" $name; done
  for name in launcher operations _ZTV4Task _ZN4Task6launchEv _ZZ9flag_oncevE4done _ZZ8std_oncevE4flag; do
    refute_contains "$names" $name
  done
  assert_contains "$(exports "$1")" launcher
  refute_contains "$(exports "$1")" __cudaRegisterLinkedBinary
  refute_contains "$(exports "$1")" __fatbinwrap
  refute_contains "$(readelf -d "$1")" SYMBOLIC
}

@test "exactly what reaches the device binds, with every linker, optimized or not" {
  for level in -O0 -O2; do
    mixed_object $level
    "$NVCC" -arch="$ARCH" -shared mixed.o -o control.so
    assert_contains "$(preemptible control.so)" launcher
    cudasep-cc -dlink mixed.o -o mixed.dlink.o
    for linker in bfd gold lld mold; do
      command -v ld.$linker > /dev/null || continue
      echo "$level with $linker"
      cudasep-link g++ -fuse-ld=$linker -shared mixed.o mixed.dlink.o -o whole.so
      assert_binding whole.so
      g++ -fuse-ld=$linker -shared mixed.o mixed.dlink.o -o bare.so
      assert_binding bare.so
    done
  done
}

@test "after a bare -dlink, a program can still name a library's vtable and the settings in its header" {
  cat > solver.h << 'END'
extern bool enabled;
struct Solver { virtual int run(); };
END
  echo 'bool enabled;' | g++ -fPIC -x c++ -c - -o settings.o
  printf '%s\n' '#include "solver.h"' 'int main() { enabled = true; Solver solver, *volatile any = &solver; any->run(); }' > user.cpp
  module solver.o -I"$PWD" << 'END'
#include "solver.h"
__device__ int table;
__global__ void kernel() {}
void set_up() { if (!enabled) cudaMemcpyToSymbol(table, &enabled, 1); enabled = true; }
int Solver::run() { kernel<<<1, 1>>>(); return cudaDeviceSynchronize(); }
END
  for compiler in "$NVCC" cudasep-cc; do
    "$compiler" -arch="$ARCH" -Xcompiler -fPIC -dlink solver.o settings.o -o link.o
    g++ -shared solver.o settings.o link.o "${CUDART_SHARED[@]}" -o libsolver.so
    g++ user.cpp -L. -lsolver -o user
    assert_equal "$(reached ./user)" libsolver.so
    cudasep check user
  done
  assert_contains "$(cudasep-cc --cudasep-explain -shared solver.o settings.o -o whole.so 2>&1)" "binding enabled locally"
}

@test "a program that is not position-independent takes a bound function's address" {
  echo 'int run_a(void); void *entry(void) { return (void *)run_a; }' | cc -fno-pie -x c -c - -o table.o
  for_both cudasep-cc -dlink %.o common.o -o %.dlink.o
  host_linked cudasep-link g++ %.o common.o %.dlink.o
  g++ -no-pie main.o table.o -L. -la -lb -o main
  launches_from liba.so libb.so
}

@test "a call is seen although the bytes before it cannot be decoded" {
  [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
  # Read in order, the three bytes are no instruction and then a move that swallows the call.
  cc -x assembler -c - -o masked.o << 'END'
.globl masked, unrelated
.type relay, @function; .type masked, @function; .type unrelated, @function
relay: jmp run_a@PLT
masked: jmp 1f; .byte 0x06, 0x48, 0xb8; 1: call relay; nop; nop; nop; ret
unrelated: jmp 1f; .byte 0x06, 0x48, 0xb8; 1: .fill 8, 1, 0x90; ret
.section .note.GNU-stack, ""
END
  run -0 cudasep-cc --cudasep-explain -shared a.o common.o masked.o -o liba.so
  assert_contains "$output" "binding masked locally against a rival"
  refute_contains "$output" "binding unrelated"
}

@test "host code in a plain archive member binds too, when it leads to a launch" {
  echo 'int run_a(void); int relay(void) { return run_a(); }' | cc -fPIC -x c -c - -o relay.o
  echo 'int relay(void); int entry(void) { return relay(); }' | cc -fPIC -x c -c - -o entry.o
  ar rcs librelay.a relay.o
  cudasep-cc -dlink entry.o a.o common.o librelay.a -o a.dlink.o
  g++ -shared entry.o a.o common.o a.dlink.o librelay.a -o bare.so
  cudasep-cc -shared entry.o a.o common.o librelay.a -o whole.so
  "$NVCC" -arch="$ARCH" -shared entry.o a.o common.o librelay.a -o control.so
  assert_contains "$(preemptible control.so)" relay
  refute_contains "bare $(left_to_rival bare.so) whole $(left_to_rival whole.so)" relay
}

@test "symbols of libraries that the driver adds stay preemptible" {
  mixed_object -O0
  cudasep-link g++ -shared -static-libstdc++ mixed.o -o whole.so
  assert_binding whole.so
  assert_contains "$(left_to_rival whole.so)" __cxa_throw
}

@test "a user's version script and -Bsymbolic-functions keep their effect" {
  mixed_object -O0
  echo 'V1 { global: launcher; host_only; operations; local: *; };' > exports.map
  cudasep-link g++ -shared mixed.o -Wl,--version-script,exports.map -o versioned.so
  assert_equal "$(exports versioned.so | sort | xargs)" "$(printf '%s\n' V1 {host_only,launcher,operations}@@V1 | sort | xargs)"
  cudasep-link g++ -shared mixed.o -Wl,-Bsymbolic-functions -o symbolic.so
  refute_contains "$(preemptible symbolic.so)" host_only
  refute_contains "$(left_to_rival symbolic.so)" _ZTV4Task
}

@test "what the linker's own options bind stays bound" {
  mixed_object -O0
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC mixed.o -o plain.dlink.o
  for option in --dynamic-list-data --dynamic-list-cpp-new --dynamic-list-cpp-typeinfo; do
    g++ -shared -Wl,$option mixed.o plain.dlink.o -o control.so
    cudasep-link g++ -shared -Wl,$option mixed.o -o whole.so
    assert_equal "$(preemptible whole.so | grep -c '^host_only')" "$(preemptible control.so | grep -c '^host_only')"
  done
}

@test "a launcher with a symbol version binds, and keeps its version" {
  module versioned.o <<< 'static __global__ void kernel() {}
extern "C" void go_v2() { kernel<<<1, 1>>>(); }
asm(".symver go_v2,go@@V2");'
  echo 'void go(void); void user(void) { go(); }' | cc -fPIC -x c -c - -o user.o
  echo 'V2 { global: go; user; local: *; };' > exports.map
  "$NVCC" -arch="$ARCH" -shared versioned.o user.o -Xlinker --version-script=exports.map -o control.so
  assert_contains "$(preemptible control.so)" go@@V2
  for linker in bfd gold lld; do
    command -v ld.$linker > /dev/null || continue
    cudasep-link g++ -fuse-ld=$linker -shared versioned.o user.o -Wl,--version-script=exports.map -o whole.so
    assert_equal "$(left_to_rival whole.so | grep -cx go)" 0
    assert_contains "$(exports whole.so)" go@@V2
  done
}

@test "--cudasep-share and --cudasep-own overrule the rule, as a dynamic list does" {
  mixed_object -O0
  cudasep-cc --cudasep-share=launcher --cudasep-share=flag_once --cudasep-own='host_*' -shared mixed.o -o chosen.so
  assert_contains "$(left_to_rival chosen.so)" launcher
  assert_contains "$(left_to_rival chosen.so)" _ZZ9flag_oncevE4done
  refute_contains "$(left_to_rival chosen.so)" host_only
  echo '{ launcher; };' > list
  cudasep-link g++ -shared mixed.o -Wl,--dynamic-list=list -o listed.so
  assert_contains "$(left_to_rival listed.so)" launcher
}

@test "--cudasep-share and --cudasep-own of a bare -dlink hold for its host link through cudasep" {
  mixed_object -O0
  cudasep-cc --cudasep-share=launcher --cudasep-own='host_*' -dlink mixed.o -o mixed.dlink.o
  cudasep-link g++ -shared mixed.o mixed.dlink.o "${CUDART_SHARED[@]}" -o chosen.so
  assert_contains "$(left_to_rival chosen.so)" launcher
  refute_contains "$(left_to_rival chosen.so)" host_only
}

@test "the list of runtime calls has every one that a toolkit's header gives a kernel or a symbol" {
  local nvcc name names
  for nvcc in "$NVCC" "$ROOT"/.deps/cuda-*/bin/nvcc; do
    [[ -x $nvcc ]] || continue
    names=$("$nvcc" -E -x c -Wno-deprecated-gpu-targets - <<< '#include <cuda_runtime_api.h>' | grep -v '^#' | tr '\n;' ' \n' |
      grep -E 'const void *\* *(func|symbol|symbolPtr|entryFuncAddr)\b|cudaKernelNodeParams|cudaGraphNodeParams|cudaLaunchParams' |
      sed -n 's/^ *extern .* \(cuda[A-Za-z]*\)\(_v2\)\?(.*/\1/p')
    assert_contains "$names" cudaMemcpyToSymbol
    for name in $names; do assert_contains "$(< "$ROOT/src/cuda/runtime_calls.c")" "{\"$name\", TAKES_ENTITY"; done
  done
}

@test "--cudasep-bind chooses how much is private" {
  mixed_object -O0
  cudasep-cc --cudasep-bind=registration -shared mixed.o -o registration.so
  assert_contains "$(left_to_rival registration.so)" launcher
  refute_contains "$(exports registration.so)" __cudaRegisterLinkedBinary
  CUDASEP_BIND=none cudasep-cc -shared mixed.o -o none.so
  assert_contains "$(exports none.so)" __cudaRegisterLinkedBinary
  refused "auto|registration|none" -- cudasep-cc --cudasep-bind=all -shared mixed.o -o out.so
}

@test "--cudasep-private makes an object's data private, and the code that uses it" {
  mixed_object -O0
  cudasep-link --cudasep-private=mixed.o g++ -shared mixed.o -o private.so
  refute_contains "$(left_to_rival private.so)" host_only
  refute_contains "$(left_to_rival private.so | sed 's/^/ /')" " shared_counter"
  assert_contains "$(exports private.so | sed 's/^/ /')" " shared_counter"
  assert_contains "$(left_to_rival private.so)" _ZZ9singletonvE5count
}

@test "--cudasep-symbol-prefix renames on copies, in archives too" {
  local before
  before=$(cat ./*.o libcommon.a | sha256sum)
  shared cudasep-cc --cudasep-bind=none --cudasep-symbol-prefix=lib% libcommon.a
  assert_equal "$(exports liba.so | grep -c '^liba__\(cudaRegisterLinkedBinary\|fatbinwrap\)_')" 4
  both_work
  assert_equal "$(cat ./*.o libcommon.a | sha256sum)" "$before"
  refused "bare -dlink" -- cudasep-cc --cudasep-symbol-prefix=x -dlink a.o common.o -o out.o
  refused "no C identifier" -- cudasep-cc --cudasep-symbol-prefix='a b' -shared a.o common.o -o out.so
}

@test "--cudasep-explain says what changed, and why" {
  run -0 cudasep-cc --cudasep-explain -shared a.o libcommon.a -o liba.so
  assert_contains "$output" "cudasep-cc: device link: libcommon.a(common.o)"
  assert_contains "$output" "cudasep-cc: binding run_a locally against a rival: it reaches "
  run -0 cudasep-cc -shared a.o libcommon.a -o liba.so
  assert_equal "$output" ""
}

@test "registration comes first, even in an archive of nvcc's objects stripped of local symbols" {
  compile early.o "$NVCC" -arch="$ARCH" -dc <<< '__global__ void early() {}
struct Launch { Launch() { early<<<1, 1>>>(); } } launch __attribute__((init_priority(101)));'
  strip --strip-unneeded early.o
  ar rcs libearly.a early.o
  echo 'int main() {}' | g++ -x c++ -c - -o empty.o
  "$NVCC" -arch="$ARCH" -cudart shared empty.o libearly.a -o control
  assert_equal "$(reached ./control)" UNREGISTERED
  cudasep-cc -cudart shared empty.o libearly.a -o main
  assert_equal "$(reached ./main)" main
}
