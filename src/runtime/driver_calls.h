// Finds the functions of the CUDA driver, which is not among a file's libraries. A lookup takes the loader's
// lock, so the caller must hold none.
#pragma once
#include "runtime/carried.h"

CARRIED void *driver_function(void **cache, const char *name); // NULL while the driver is not loaded

// DRIVER(cuCtxGetCurrent, void **)(&context) calls a function that returns a status.
#define LOOKED_UP(finder, name, ...)                                                                         \
  ((int (*)(__VA_ARGS__))({                                                                                  \
    static void *cache;                                                                                      \
    finder(&cache, #name);                                                                                   \
  }))
#define DRIVER(name, ...) LOOKED_UP(driver_function, name, __VA_ARGS__)
