#include "runtime/driver_calls.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static int is_driver(struct dl_phdr_info *file, size_t size, void *unused) {
  (void)size, (void)unused;
  return strstr(file->dlpi_name, "libcuda.so") != NULL;
}

// dlopen would search the disk for a library that is not loaded.
void *driver_function(void **cache, const char *name) {
  void *(*open_library)(const char *, int) = dlopen; // a weak reference, in some files
  if (LOAD(*cache) || !open_library) return LOAD(*cache);
  void *driver =
      dl_iterate_phdr(is_driver, NULL) ? open_library("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void *function = dlsym(driver ? driver : RTLD_DEFAULT, name);
  if (!function) dlerror(); // the program must not take this for a failure of its own
  STORE(*cache, function);
  return function;
}
