// The stub of a file that stores an image begins with this.
#pragma once
#include "runtime/marks.h"
#include <dlfcn.h>

// The image may serve other files, and they outlast this one if it is closed.
__attribute__((constructor(101))) static void keep_stored_image_loaded(void) {
  Dl_info own;
  if (dladdr((const void *)keep_stored_image_loaded, &own) &&
      !dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
    dlerror(); // a program cannot be opened so, and stays anyway
}
