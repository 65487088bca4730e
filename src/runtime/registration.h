// Registers the images of a private file, each when the last of its modules has called in. It is compiled
// into the user's device-link object, ahead of tables that are generated for that link.
#pragma once
#include "runtime/cuda_runtime.h"
#include <stdlib.h>

typedef struct Image {
  const Wrapper *wrapper;  // of the linked image; its list is `fatbins`
  const Wrapper **modules; // first those that call in, then the copies
  const void **fatbins;    // for the driver, which links them itself where the image does not suit the GPU
  Callback *callbacks;
  unsigned module_count, callers, arrived;
  void **handle;
  struct Image *earlier; // the one that registered before it
} Image;

static Image *latest_image;

static inline void unregister_latest_image(void) {
  __cudaUnregisterFatBinary(latest_image->handle);
  latest_image = latest_image->earlier;
}

// The image registers when the last of its modules has called in.
static inline void call_in(Image *image, unsigned slot, Callback callback, const Wrapper *module) {
  if (image->callbacks[slot]) return;
  image->callbacks[slot] = callback;
  image->modules[slot] = module;
  if (++image->arrived < image->callers) return;
  for (unsigned i = 0; i < image->module_count; i++) image->fatbins[i] = image->modules[i]->fatbin;
  image->handle = __cudaRegisterFatBinary(image->wrapper);
  image->earlier = latest_image;
  latest_image = image;
  atexit(unregister_latest_image);
  for (unsigned i = 0; i < image->callers; i++) image->callbacks[i](image->handle);
  __cudaRegisterFatBinaryEnd(image->handle);
}
