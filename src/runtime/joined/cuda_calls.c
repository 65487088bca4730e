#include "runtime/joined/cuda_calls.h"

#include "runtime/meeting.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Dl_info file_of(const void *address) {
  Dl_info file = {.dli_fname = ""};
  dladdr(address, &file);
  return file;
}

// A preloaded tool's function comes first, but not that of a second runtime.
void *runtime_function(void **cache, const char *name) {
  void *function = LOAD(*cache);
  if (function) return function;
  function = dlsym(RTLD_DEFAULT, name);
  Dl_info found = file_of(function), runtime = file_of((const void *)cudasep_member.base.runtime);
  if (strstr(found.dli_fname, "libcudart") && strstr(runtime.dli_fname, "libcudart") &&
      found.dli_fbase != runtime.dli_fbase)
    function = dlsym(dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  STORE(*cache, function);
  if (function) return function;
  fprintf(stderr, "cudasep: the CUDA runtime has no %s; use the runtime of the toolkit that compiled this\n",
          name);
  abort();
}

uint64_t context_if_any(void) {
  int (*identify)(void *, unsigned long long *) = DRIVER(cuCtxGetId, void *, unsigned long long *);
  unsigned long long id;
  return identify && !identify(NULL, &id) ? id + 1 : 0;
}

uint64_t current_context(void) {
  uint64_t context = context_if_any();
  return context || RUNTIME(cudaFree, void *)(NULL) ? context : context_if_any();
}

bool may_have_context(void) {
  int (*count_devices)(int *) = DRIVER(cuDeviceGetCount, int *);
  int count;
  return count_devices && !count_devices(&count);
}

bool loads_modules_eagerly(void) {
  const char *mode = getenv("CUDA_MODULE_LOADING"), *data_mode = getenv("CUDA_MODULE_DATA_LOADING");
  return (mode && !strcasecmp(mode, "eager")) || (data_mode && !strcasecmp(data_mode, "eager"));
}

void *create_private_stream(void) {
  enum { NON_BLOCKING = 1 };
  void *stream = NULL;
  RUNTIME(cudaStreamCreateWithFlags, void **, unsigned)(&stream, NON_BLOCKING);
  return stream;
}

KernelAttributes attributes_of_kernel(const void *stub) {
  KernelAttributes attributes = {0};
  RUNTIME(cudaFuncGetAttributes, KernelAttributes *, const void *)(&attributes, stub);
  return attributes;
}
