// Registers the images of a private file, each when the last of its modules has called in. The stub has
// tables for this that are generated for its link.
#pragma once
#include "runtime/carried.h"
#include "runtime/marks.h"

typedef struct Image {
  const Wrapper *wrapper;  // of the linked image; its list is `fatbins`
  const Wrapper **modules; // first those that call in, then the copies
  const void **fatbins;    // for the driver, which links them itself where the image does not suit the GPU
  Callback *callbacks;
  unsigned module_count, callers;
  unsigned number;               // among the file's images
  const OfferedVariables *offer; // or NULL
  unsigned arrived;
  void **handle;
  void (*register_more)(void **handle); // or NULL
  struct Image *earlier;                // the one that registered before it
} Image;

typedef struct {
  Image *image; // NULL for a module that has nothing to register
  unsigned slot;
  const Wrapper *module; // of such a module, since the reference has ld take it from an archive
} Caller;

CARRIED void call_in(Image *image, unsigned slot, Callback callback, const Wrapper *module);
