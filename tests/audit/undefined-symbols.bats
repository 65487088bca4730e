#!/usr/bin/env bats
# Undefined symbols whose cause lies in CUDA get that cause, from the link and from check: the kernels and
# variables that CUDA 13 hides, and functions that a runtime lacks.
load audit

VISIBLE=-device-entity-has-hidden-visibility=false
GLOBAL_STUB=-static-global-template-stub=false

# Each object has a twin, NAME.old.o, that is compiled as before CUDA 13.
compile_objects() {
  local name compile=(nvcc -w -arch=sm_90 -std=c++11 -Xcompiler -fPIC -c)
  echo 'template <class T> struct Box { T value; };
template <class T> __global__ void fill(T *p) { p->value.value = 1; }
template __global__ void fill(Box<Box<int>> *);
__global__ void plain(int *p) { *p = 2; }
__device__ int counter;' > kernels.cu
  echo 'template <class T> struct Box; template <class T> __global__ void fill(T *);
void run_fill(Box<Box<int>> *p) { fill<<<1, 1>>>(p); }' > fill.cu
  echo '__global__ void plain(int *); void run_plain(int *p) { plain<<<1, 1>>>(p); }' > plain.cu
  for name in kernels fill plain; do
    "${compile[@]}" $name.cu || return
    ((CUDA_MAJOR < 13)) || "${compile[@]}" $VISIBLE $GLOBAL_STUB $name.cu -o $name.old.o || return
  done
  "${compile[@]}" -rdc=true kernels.cu -o relocatable.o
  echo 'void plain(int *); void *kernel() { return (void *)plain; }' | g++ -fPIC -c -x c++ - -o names-plain.o
  echo 'template <class T> struct Box; template <class T> void fill(T *);
void *kernel() { return (void *)fill<Box<Box<int>>>; }' | g++ -fPIC -c -x c++ - -o names-fill.o
  echo 'extern int counter; void *variable() { return &counter; }' | g++ -fPIC -c -x c++ - -o names-counter.o
  echo 'int main() {}' | g++ -c -x c++ - -o main.o
  echo '#include <dlfcn.h>
int main(int count, char **names) { while (*++names) if (!dlopen(*names, RTLD_NOW)) return 1; return 0; }' > opener.c
  cc -c opener.c
}

objects() { cp "$(once undefined-symbols compile_objects)"/*.{o,cu} .; }
hiding_objects() {
  ((CUDA_MAJOR >= 13)) || skip "needs CUDA 13"
  objects
}

# explained ARGUMENT...: g++ fails to link these, and so does cudasep-link. $output has the notes that it adds.
explained() {
  run -1 g++ "$@" -o out
  refute_contains "$output" "=false"
  run -1 cudasep-link g++ "$@" -o out
  output=$(grep '^cudasep-link: note' <<< "$output") || true
}

# silent ARGUMENT...: the twin links with no message.
silent() { assert_equal "$(cudasep-link g++ "$@" -o out 2>&1 && echo linked)" linked; }

@test "a template kernel that another source instantiates: each linker's error gets the flag" {
  hiding_objects
  local linker
  for linker in bfd gold lld mold; do
    command -v "ld.$linker" > /dev/null || continue
    explained -fuse-ld=$linker -shared kernels.o fill.o "${CUDART_SHARED[@]}"
    assert_contains "$output" "is instantiated in kernels.o"
    assert_contains "$output" $GLOBAL_STUB
  done
  silent -shared kernels.old.o fill.o "${CUDART_SHARED[@]}"
}

@test "the same in a program, from an archive, through cudasep-cc and on a terminal" {
  hiding_objects
  ar rcs libkernels.a kernels.o
  explained main.o fill.o libkernels.a "${CUDART_SHARED[@]}"
  assert_contains "$output" "is instantiated in libkernels.a(kernels.o)"
  run -1 cudasep-cc -arch=sm_90 main.o fill.o kernels.o -o out
  assert_contains "$output" $GLOBAL_STUB
  need script
  run -1 script -qec "cudasep-cc -arch=sm_90 -shared fill.o kernels.o -o out" /dev/null
  assert_contains "$output" $GLOBAL_STUB
}

@test "the same where nvcc compiles the sources for the link" {
  hiding_objects
  run -1 cudasep-cc -w -arch=sm_90 -std=c++11 main.o fill.cu kernels.cu -o out
  assert_contains "$output" "if void fill<Box<Box<int> > >"
  assert_contains "$output" $GLOBAL_STUB
}

@test "a kernel or variable that a library hides, stripped or not" {
  hiding_objects
  shared libkernels.so -s kernels.o
  explained -shared plain.o -L. -lkernels "${CUDART_SHARED[@]}"
  assert_contains "$output" "the kernel plain(int*) is in ./libkernels.so, which does not export it"
  assert_contains "$output" "with $VISIBLE,"
  explained main.o names-fill.o -L. -lkernels
  assert_contains "$output" "with $VISIBLE $GLOBAL_STUB,"
  explained main.o names-counter.o -L. -lkernels
  assert_contains "$output" "with -rdc=true $VISIBLE,"
  cudasep-cc -cudart shared -shared relocatable.o -o libkernels.so
  explained main.o names-counter.o -L. -lkernels
  assert_contains "$output" "the device variable counter is in ./libkernels.so"
  assert_contains "$output" "with $VISIBLE,"
}

@test "a library exports the kernel, and its user's reference is hidden" {
  hiding_objects
  shared libkernels.so kernels.old.o
  explained -shared plain.o -L. -lkernels "${CUDART_SHARED[@]}"
  assert_contains "$output" "but plain.o was compiled to find it in its own file"
  silent -shared plain.old.o -L. -lkernels "${CUDART_SHARED[@]}"
}

@test "a library needs a kernel that the program hides" {
  hiding_objects
  shared libuser.so plain.old.o
  explained main.o kernels.o -Wl,--no-as-needed -L. -luser "${CUDART_SHARED[@]}"
  assert_contains "$output" "./libuser.so needs the kernel plain(int*), which is hidden in kernels.o"
  silent main.o kernels.old.o -Wl,--no-as-needed -L. -luser "${CUDART_SHARED[@]}"
}

@test "an undefined symbol that is none of CUDA's gets no note" {
  objects
  echo 'void cudaFetchValue(void), other(void); int main(void) { cudaFetchValue(); other(); }' | cc -c -x c - -o main.o
  explained main.o kernels.o "${CUDART_SHARED[@]}"
  assert_equal "$output" ""
}

@test "check finds a library that links, and cannot be loaded for a hidden kernel" {
  hiding_objects
  cc opener.o -ldl -o opener
  shared libkernels.so -s kernels.o
  silent -shared names-plain.o -Wl,--no-as-needed -L. -lkernels
  run -1 ./opener ./out
  assert_equal "$(symbols_of hidden-kernel opener out)" "plain(int*)"
  shared own.so names-fill.o kernels.o
  run -1 ./opener ./own.so
  run -1 cudasep check own.so
  assert_contains "$output" "local to another of its own sources [hidden-kernel]"

  shared libkernels.so kernels.old.o
  shared own.so names-fill.o kernels.old.o
  ./opener ./out ./own.so
  assert_equal "$(faults --local opener out)$(faults own.so)" ""
}

# runtime RELEASE OBJECT FUNCTION...: ./RELEASE/libcudart.so, with the functions that OBJECT calls but for those.
runtime() {
  mkdir -p "$1"
  nm -u "$2" | awk '/cuda/ { print $2 }' | grep -vxFf <(printf '%s\n' "${@:3}") | sed 's/.*/void &(void) {}/' |
    cc -shared -fPIC -x c - -Wl,-soname,"libcudart.so.$1" -o "$1/libcudart.so.$1"
  ln -sf "libcudart.so.$1" "$1/libcudart.so"
}
# host RELEASE: ./opener, which has that runtime.
host() { cc opener.o -ldl -Wl,--no-as-needed,-rpath,"$PWD/$1" -L"$1" -lcudart -o opener; }

calling() { echo "int $1(void); int call(void) { return $1(); }" | cc -fPIC -c -x c - -o call.o; }

@test "check names a runtime that is too old for an extension" {
  objects
  g++ -shared kernels.o -o extension.so
  runtime 11 kernels.o __cudaPopCallConfiguration
  host 11
  run -1 ./opener ./extension.so
  assert_equal "$(symbols_of runtime-too-old opener extension.so)" __cudaPopCallConfiguration
  assert_contains "$(cudasep check opener extension.so)" "11/libcudart.so.11 is too old for extension.so"
  runtime 11 kernels.o
  ./opener ./extension.so
  assert_equal "$(faults opener extension.so)" ""
}

@test "check tells a function that a release has removed from one that it does not have yet" {
  objects
  calling cudaGetDeviceProperties_v2
  cc -shared call.o -o extension.so
  runtime 11 kernels.o
  host 11
  assert_equal "$(faults opener extension.so)" runtime-too-old
  runtime 99 kernels.o
  host 99
  assert_equal "$(faults opener extension.so)" runtime-too-new
  explained main.o call.o -L11 -lcudart
  assert_contains "$output" "11/libcudart.so is too old for the code that calls cudaGetDeviceProperties_v2"
  explained main.o call.o -L99 -lcudart
  assert_contains "$output" "99/libcudart.so is too new"
}

@test "nvcc's own runtime is named where it lacks a function" {
  objects
  calling cudaBindTexture
  run -1 cudasep-cc -arch=sm_90 main.o call.o kernels.o -o out
  assert_contains "$output" "libcudart_static.a is too new for the code that calls cudaBindTexture"
}

@test "check says why an extension finds no runtime, once its program is named" {
  objects
  g++ -shared kernels.o -o extension.so
  assert_equal "$(faults extension.so)" ""
  cc opener.o -ldl -o opener
  run -1 ./opener ./extension.so
  assert_contains "$(cudasep check opener extension.so)" "and the process has none [no-runtime]"
  shared first.so -Wl,--no-as-needed main.o
  assert_contains "$(cudasep check --local opener first.so extension.so)" "with RTLD_LOCAL [no-runtime]"
  assert_equal "$(faults opener first.so extension.so)" ""
  g++ opener.o -u cudaFree "${CUDART_STATIC[@]}" -o opener
  assert_contains "$(cudasep check opener extension.so)" "is static, and so serves no other file [no-runtime]"
  explained main.o -u cudaFree -u __cudaRegisterFatBinary -Wl,--no-as-needed extension.so "${CUDART_STATIC[@]}"
  assert_contains "$output" "the static CUDA runtime serves no other file"
}

@test "a weak reference to a function that the runtime lacks is no fault" {
  objects
  echo '__attribute__((weak)) int cudaMemGetMemPool(void); int call(void) { return cudaMemGetMemPool ? cudaMemGetMemPool() : 0; }' |
    cc -shared -fPIC -x c - -o extension.so
  runtime 11 kernels.o
  host 11
  ./opener ./extension.so
  assert_equal "$(faults opener extension.so)" ""
}
