#!/usr/bin/env bats
# A library's copy of a common variable follows its siblings' uploads, until the library sets it.
# shellcheck disable=SC2153 # NVCC is set by the helpers
load fixture

POOL=$ROOT/tests/generated/pool

# objects IDIOM FLAG SETTER [COMPILER FLAG...]: a.o, b.o, support.o and common.o of the pool, and libcontext.so.
objects() {
  local name number=0 host=(g++ -std=c++17 -O2 -fPIC -c "-DSET=set_by_$3" "${HOST_FLAGS[@]}") device=("${@:4}")
  ((${#device[@]})) || device=(cudasep-cc -dc)
  compile_once common.o "${device[@]}" -arch="$ARCH" -Xcompiler -fPIC -DSPACE=__device__ "${KERNEL_SETS[@]}" "$POOL/common.cu"
  compile_once support.o "${host[@]}" "-DFLAG_$2" "$POOL/support.cpp"
  for name in a b; do
    compile_once $name.o "${host[@]}" "-DIDIOM_$1" -DLIBRARY=$name -DNUMBER=$((++number)) -DSTARTER=1 -DREAD=common_read "$POOL/entry.cpp"
  done
  compile_once libcontext.so g++ -shared -fPIC "$POOL/context.cpp"
}

libraries() { shared "$@" common.o support.o -L. -lcontext; }

# linked LINKER..., and opened FLAGS: ./main, which calls a, b and a.
linked() { "${@:-g++}" -DFIRST=a -DSECOND=b "$POOL/main.cpp" -L. -la -lb -lcontext -o main; }
opened() { g++ -DFIRST=a -DSECOND=b "-DPLUGINS=$1" "$POOL/main.cpp" -ldl -o main; }

@test "an upload under a flag on the heap reaches both libraries, by every route and with either runtime" {
  objects guard heap upload
  libraries "$NVCC"
  linked
  assert_differs "$(printed)" "7 7 7"
  libraries cudasep-cc
  run -0 linked cudasep-link g++
  assert_equal "$output/$(printed)" "/7 7 7"
  cudasep check main
  RECORDER_LINK_FLAGS=()
  have_gpu || recorder_link_flags
  for_both cudasep-cc -dlink %.o common.o support.o -o %.dlink.o
  for_both g++ -shared %.o common.o support.o %.dlink.o -L. -lcontext "${RECORDER_LINK_FLAGS[@]}" "${CUDART_STATIC[@]}" -o lib%.so
  assert_equal "$(printed)" "7 7 7"
  host_linked cudasep-link g++ %.o common.o support.o %.dlink.o -L. -lcontext
  assert_equal "$(printed)" "7 7 7"
}

# bats test_tags=slow
@test "code for -mcmodel=large is followed, and a set-up that cannot follow is refused" {
  [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
  HOST_FLAGS=(-mcmodel=large)
  objects guard outside upload
  libraries cudasep-cc
  opened RTLD_GLOBAL
  assert_equal "$(printed)" "7 7 7"
  objects started_once heap address
  libraries cudasep-cc
  refused "unset-variable" -- linked cudasep-link g++
}

# bats test_tags=slow
@test "a guard that one library never reaches is no reason to refuse what nvcc gets right" {
  HOST_FLAGS=(-fvisibility=hidden)
  objects started_once outside upload cudasep-cc -c -Xcompiler -fvisibility=hidden
  for tool in "$NVCC" cudasep-cc; do
    libraries "$tool"
    linked cudasep-link g++
    assert_equal "$(printed)" "7 0 7"
  done
}

# bats test_tags=slow
@test "a hidden library that never tests the flag keeps its value, although its sibling's set-up cannot follow" {
  HOST_FLAGS=(-fvisibility=hidden)
  objects started_once outside address cudasep-cc -dc -Xcompiler -fvisibility=hidden
  libraries cudasep-cc
  linked cudasep-link g++
  assert_equal "$(printed)" "7 0 7"
}

# bats test_tags=slow
@test "instrumented code is read as plain code is" {
  HOST_FLAGS=(-finstrument-functions)
  objects default_first none upload
  libraries cudasep-cc
  linked
  assert_equal "$(printed)" "10 20 1010"
  for entry in 8,3 4; do
    HOST_FLAGS=("-fpatchable-function-entry=$entry")
    objects guard global upload cudasep-cc -c
    for_both cudasep-link g++ -shared %.o common.o support.o -L. -lcontext "${CUDART_STATIC[@]}" -o lib%.so
    run -0 linked cudasep-link g++
    assert_equal "$output" ""
  done
}

@test "host code for -flto is read too: fat or slim, by a host link or a bare -dlink" {
  HOST_FLAGS=(-flto -ffat-lto-objects)
  objects counter none upload
  libraries cudasep-cc
  linked
  assert_equal "$(printed)" "1 1 2"
  HOST_FLAGS=(-flto)
  objects guard heap_once upload
  libraries cudasep-cc
  opened RTLD_GLOBAL
  assert_equal "$(printed)" "7 7 7"
  objects override none upload
  libraries cudasep-cc
  linked cudasep-link g++ -DIDIOM_override
  assert_equal "$(printed)" "60 60 60"
  objects default_first none upload
  for_both cudasep-cc -dlink %.o common.o support.o -o %.dlink.o
  host_linked g++ %.o common.o support.o %.dlink.o
  linked
  assert_equal "$(printed)" "10 1020 1010" # as in one program: b's upload cannot be proved, so b follows
  host_linked cudasep-link g++ %.o common.o support.o
  assert_equal "$(printed)" "10 20 1010"
}

@test "a framework that starts through one registry is refused in two private libraries, and works joined" {
  echo '#include <vector>
struct Part { virtual void start() = 0; };
static std::vector<Part *> *parts;
void enlist(Part *part) { if (!parts) parts = new std::vector<Part *>; if (parts->empty()) parts->push_back(part); }
void start_all() { for (Part *part : *parts) part->start(); }' | g++ -O1 -fno-inline -fPIC -x c++ -c - -o registry.o
  module backend.o <<< 'struct Part { virtual void start() = 0; }; void enlist(Part *);
__device__ int setting; int block_size;
struct Backend : Part { void start() override { block_size = 7; cudaMemcpyToSymbol(setting, &block_size, 4); } };
static int enlisted = (enlist(new Backend), 0);'
  for name in a b; do
    module $name.o <<< "extern int block_size; void start_all(); __global__ void work_$name() {}
extern \"C\" int run_$name() { start_all(); work_$name<<<1, 1>>>(); return block_size; }"
  done
  echo 'extern "C" int run_a(), run_b(); int main() { int a = run_a(); __builtin_printf("%d %d", a, run_b()); }' > main.cpp
  shared cudasep-cc backend.o registry.o
  refused "[split-framework]" "CUDASEP_ROLE=joined" -- cudasep-link g++ main.cpp -L. -la -lb -o main
  CUDASEP_ROLE=joined shared cudasep-cc backend.o registry.o
  CUDASEP_ROLE=joined cudasep-link g++ main.cpp -L. -la -lb -o main
  assert_equal "$(printed)" "7 7"
}

@test "an object that was compiled for following still links with nvcc alone" {
  objects setter none upload
  "$NVCC" -arch="$ARCH" -cudart shared -DFIRST=a -DSECOND=b "$POOL/main.cpp" a.o b.o common.o support.o -o main
  assert_equal "$(printed)" "10 20 10"
}

@test "a sibling that is opened later catches up; plugins in scopes of their own stay as nvcc leaves them" {
  objects guard heap stream "$NVCC" -dc
  libraries cudasep-cc
  opened RTLD_GLOBAL
  assert_equal "$(printed)" "7 7 7"
  opened RTLD_LOCAL
  for compiler in "$NVCC" cudasep-cc; do
    libraries "$compiler"
    assert_equal "$(printed)" "7 0 7"
  done
  run -1 cudasep check --local main liba.so libb.so
  assert_contains "$output" "[shared-guard]"
}

@test "a framework that one library starts serves the other, unless they are kept apart" {
  objects started_once global upload
  libraries cudasep-cc
  linked
  assert_equal "$(printed)" "7 7 7"
  opened RTLD_LOCAL
  assert_equal "$(printed)" "7 0 7"
  cudasep check --local main liba.so libb.so
  libraries cudasep-cc --cudasep-own=table
  run -0 linked cudasep-link g++
  assert_equal "$output/$(printed)" "/7 0 7"
  objects started_once global upload cudasep-cc -dc -fvisibility=hidden
  libraries cudasep-cc
  linked cudasep-link g++
  assert_equal "$(printed)" "7 0 7"
}

@test "a library that surely sets its copy sees the initial value until it does" {
  objects default_first none upload
  libraries cudasep-cc
  linked
  assert_equal "$(printed)" "10 20 1010"
}

@test "a set-up that cannot follow stops the link that sees both sides, and a switch settles it" {
  KERNEL_SETS=(-DKERNEL_SETS)
  for setter in kernel address; do
    objects guard heap $setter
    libraries cudasep-cc
    refused shared-guard table CUDASEP_ROLE=joined --cudasep-own -- linked cudasep-link g++
  done
  objects started_once none kernel
  libraries cudasep-cc
  refused unset-variable table CUDASEP_ROLE=joined --cudasep-own -- linked cudasep-link g++
  libraries cudasep-cc --cudasep-own=table
  linked cudasep-link g++
  assert_equal "$(printed)" "7 0 7"
}

@test "the link's checks need no other program" {
  KERNEL_SETS=(-DKERNEL_SETS)
  objects started_once none kernel
  libraries cudasep-cc
  mkdir alone
  cp "$CUDASEP_BIN/cudasep-link" alone
  refused unset-variable -- linked alone/cudasep-link g++
}

@test "code without -rdc keeps the state that it has under nvcc" {
  for idiom in counter:none:"1 2 3" guard:heap:"7 7 7" global_object:object:"17 17 27"; do
    IFS=: read -r idiom flag want <<< "$idiom"
    objects "$idiom" "$flag" upload cudasep-cc -c
    for compiler in "$NVCC" cudasep-cc; do
      libraries "$compiler"
      # Linked, b's constructor would upload to a's image before that has registered.
      if [[ $flag == object ]]; then opened RTLD_GLOBAL; else linked cudasep-link g++; fi
      assert_equal "$(printed)" "$want"
    done
    for_both cudasep-cc -arch="$ARCH" -dlink %.o common.o support.o -o %.dlink.o
    host_linked g++ %.o common.o support.o %.dlink.o -L. -lcontext
    assert_equal "$(printed)" "$want"
    cudasep check main liba.so libb.so
  done
}

# A module whose functions the program calls in each library by name, with the arguments that follow ./steps.
stepping_libraries() {
  module state.o << 'END'
__constant__ int table;
__global__ void read_table(int *out) { *out = table; }
static volatile bool wanted = true;
#define API extern "C" __attribute__((visibility("protected")))
API int set(int value) { return wanted ? cudaMemcpyToSymbol(table, &value, sizeof value) : 0; }
API int use(int device) { return cudaSetDevice(device); }
API int get(int) { int *out, value = -1; cudaMalloc(&out, 4); read_table<<<1, 1>>>(out); cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost); return value; }
API int set_by_graph(int value) {
  int *source; cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t runnable;
  cudaMallocHost(&source, 4); *source = -1; cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  if (wanted) cudaMemcpyToSymbolAsync(table, source, 4, 0, cudaMemcpyHostToDevice, stream);
  cudaStreamEndCapture(stream, &graph); cudaGraphInstantiate(&runnable, graph, 0); *source = value;
  cudaGraphLaunch(runnable, stream); cudaStreamSynchronize(stream); return cudaGetLastError();
}
END
  for name in a b c; do cudasep-cc -cudart "${1:-shared}" -shared state.o -o lib$name.so; done
  cc -x c - -ldl -o steps << 'END'
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int count, char **words) {
  void *open[26] = {0};
  while (*++words) {
    char library = *strtok(*words, "."), *name = strtok(0, "."), *number = strtok(0, "."), path[] = "./lib?.so";
    path[5] = library;
    if (!open[library - 'a']) open[library - 'a'] = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!strcmp(name, "close")) { dlclose(open[library - 'a']); open[library - 'a'] = 0; continue; }
    int result = ((int (*)(int))dlsym(open[library - 'a'], name))(number ? atoi(number) : 0);
    if (result || !strcmp(name, "get")) printf("%d;", result);
  }
}
END
}

@test "a copy follows the latest upload until its library sets it, and siblings may come and go" {
  stepping_libraries
  assert_equal "$(printed ./steps a.set.1 b.get a.set.2 b.get b.set.3 a.set.4 a.get b.get c.get b.set.5 c.get)" "1;2;4;3;4;5;"
  assert_equal "$(printed ./steps a.get b.get c.get b.close a.set.6 c.get b.get)" "0;0;0;6;6;"
}

@test "what a library has set on one device, it still follows on another" {
  if have_gpu; then skip "needs the recorder's many devices"; fi
  stepping_libraries
  assert_equal "$(printed ./steps a.get b.set.1 a.set.2 b.get a.use.1 b.get a.set.3 b.get a.use.0 b.get)" "0;1;0;3;1;"
}

@test "on a GPU: a graph has only its own upload, and a sibling never overwrites what it wrote" {
  need_gpu
  for runtime in shared static; do
    stepping_libraries $runtime
    assert_equal "$(printed ./steps b.use.0 a.set_by_graph.8 b.get b.set.3 a.get b.get)" "0;8;3;"
  done
}
