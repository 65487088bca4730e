// The calls of the CUDA runtime that depend on an image, or on which copy of the runtime makes them. All
// others (memory, streams, events, error strings) belong to the process, and are no reason to bind anything.
// A test compares this list with the toolkits' headers.
#pragma once
#include <stddef.h>

enum {
  TAKES_ENTITY = 1 << 0,    // it is given a stub or a shadow, which only the registering runtime knows
  PER_RUNTIME = 1 << 1,     // it uses what each runtime keeps for itself: the last error, a launch's settings
  PREPARES_KERNEL = 1 << 2, // it changes a kernel's attributes, or keeps a handle to it
  UPLOADS = 1 << 3,         // it writes a device variable, in a way that can follow
  EXPOSES_VARIABLE = 1 << 4,  // it gives the variable's address, or a graph that writes it
  CONFIGURES_LAUNCH = 1 << 5, // it hands the settings of <<<>>> to the stub
  SETS_VARIABLE = UPLOADS | EXPOSES_VARIABLE,
};

typedef struct {
  const char *name;
  unsigned traits;
} RuntimeCallTraits;

extern const RuntimeCallTraits runtime_call_table[];
extern const size_t runtime_call_count;

unsigned traits_of_call(const char *name); // a suffix such as _ptsz or _v2 makes no difference
