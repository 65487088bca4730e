// Finds the functions of the shared CUDA runtime, whose own names a joined file's forwarders hide.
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
