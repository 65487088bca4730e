// A bound image (runtime/joined/set.h) is linked and registered when it is first used: that is its *binding*.
// From then on its kernels are ordinary ones to the runtime. What remains to do in each context is in
// runtime/bound/instances.h.
#pragma once
#include "runtime/bound/needs.h"
#include "runtime/joined/loader.h"

typedef struct Binding {
  bool works;        // otherwise a message has said why not
  Map homes;         // the hashed name of a foreign variable -> Alias
  PointerList needs; // a Needs for each architecture among the GPUs
  Map pins;          // the hashed name of a variable -> the address that the image was loaded with
  char stack_probe, output_starter, heap_starter; // their addresses stand for those kernels
} Binding;

// The caller has a context, and is inside with_bindings_locked().
CARRIED Binding *binding_of(JoinedImage *image);

// Runs `work` while no other thread makes a binding or opens a library. It may call CUDA although a stream is
// being captured, and may call this again.
CARRIED void with_bindings_locked(void (*work)(void *context), void *context);
