#!/usr/bin/env bats
# check analyses one copy of the static runtime, and passes over the others. That must change no finding.
load audit

# The launchers of a library that comes later in the process are overridden by the first one's. They bind to
# another runtime, which shows only if check knows which of the runtime's functions they call.
build_libraries() {
  echo 'cudaError_t last_error() { return cudaGetLastError(); }
__constant__ int factor;
inline bool &ready() { static bool flag; return flag; }
static __global__ void scale(int *p) { *p *= factor; }
extern "C" int run(int *p) {
  if (!ready()) cudaMemcpyToSymbol(factor, p, 4);
  ready() = true;
  scale<<<1, 1>>>(p);
  return last_error();
}
cudaError_t prepare(const void *kernel) { return cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferL1); }
extern "C" int start() { return prepare((const void *)scale); }' > a.cu
  nvcc -arch=sm_90 -Xcompiler -fPIC -c a.cu || return
  echo '#include <dlfcn.h>
    void *create(void *driver) { return dlsym(driver, "cuCtxCreate"); }' | cc -O2 -fPIC -c -x c - -o legacy.o
  shared_static liba.so a.o && shared_static libb.so legacy.o a.o && cp libb.so libc2.so
}

# findings_of FILE ARGUMENT...: the ids and symbols of those that name FILE first.
findings_of() {
  cudasep check --json "${@:2}" | jq -c --arg file "$1" '[.findings[] | select(.files[0] == $file) | [.id, .mangled]]'
}

same_findings_in_each_copy() {
  local expected
  expected=$(findings_of libb.so liba.so libb.so libc2.so)
  assert_contains "$expected" '["split-runtime",["_Z7preparePKv"]]'
  assert_contains "$expected" '["legacy-driver-api",["cuCtxCreate"]]'
  assert_equal "$(findings_of libc2.so liba.so libb.so libc2.so)" "$expected"
  # By itself, the library's runtime is the first that check sees.
  assert_equal "$(findings_of libb.so libb.so)" '[["legacy-driver-api",["cuCtxCreate"]]]'
}

@test "a library whose static runtime is passed over gets its findings, stripped or not" {
  need jq
  cp "$(once static-runtimes build_libraries)"/*.so .
  same_findings_in_each_copy
  strip libc2.so
  same_findings_in_each_copy
  strip liba.so libb.so
  same_findings_in_each_copy
}
