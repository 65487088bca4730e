#include "runtime/registration.h"

int atexit(void (*handler)(void)); // <stdlib.h> would take a sixth of the stub's compile

__attribute__((visibility("default")))
VariableRegistrar __cudaRegisterVar; // NOLINT(bugprone-reserved-identifier)

static Image *latest_image;

static void unregister_latest_image(void) {
  __cudaUnregisterFatBinary(latest_image->handle);
  latest_image = latest_image->earlier;
}

static void register_offer(const Image *image) {
  for (size_t i = 0; image->offer && i < image->offer->count; i++) {
    const OfferedVariable *variable = &image->offer->variables[i];
    if (variable->image == image->number)
      __cudaRegisterVar(image->handle, &image->offer->shadows[i], variable->name, variable->name, 0,
                        variable->size, variable->is_constant, 0);
  }
}

void call_in(Image *image, unsigned slot, Callback callback, const Wrapper *module) {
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
  register_offer(image);
  if (image->register_more) image->register_more(image->handle);
  __cudaRegisterFatBinaryEnd(image->handle);
}
