// Finds the functions of the CUDA runtime and driver. A joined file's forwarders hide the runtime's own
// names, and the driver is not among its libraries. A lookup takes the loader's lock, so the caller must hold
// none.
#pragma once
#include "runtime/carried.h"

CARRIED void *runtime_function(void **cache, const char *name); // aborts if there is none
CARRIED void *driver_function(void **cache, const char *name);  // NULL while the driver is not loaded

// RUNTIME(cudaFree, void *)(memory) calls a function that returns a status.
#define LOOKED_UP(finder, name, ...)                                                                         \
  ((int (*)(__VA_ARGS__))({                                                                                  \
    static void *cache;                                                                                      \
    finder(&cache, #name);                                                                                   \
  }))
#define RUNTIME(name, ...) LOOKED_UP(runtime_function, name, __VA_ARGS__)
#define DRIVER(name, ...) LOOKED_UP(driver_function, name, __VA_ARGS__)

// A number for this thread's context, which is made if need be. It is never used again, and is 0 after a
// failure.
CARRIED uint64_t current_context(void);

CARRIED bool may_have_context(void); // false only if the driver has not been started
