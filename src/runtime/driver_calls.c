#include "runtime/driver_calls.h"

#include <dlfcn.h>

void *driver_function(void **cache, const char *name) {
  void *(*open_library)(const char *, int) = dlopen; // a weak reference, in some files
  if (LOAD(*cache) || !open_library) return LOAD(*cache);
  void *driver = open_library("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void *function = dlsym(driver ? driver : RTLD_DEFAULT, name);
  if (!function) dlerror(); // the program must not take this for a failure of its own
  STORE(*cache, function);
  return function;
}
