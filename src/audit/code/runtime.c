#include "audit/code/runtime.h"

#define STATIC_RUNTIME_MARK "/cudart.shm." // a string of the runtime's, which outlasts stripping

static void note_sighting(const char *text, void *seen) {
  (void)text;
  *(bool *)seen = true;
}

RuntimeKind runtime_of(const Binary *binary) {
  if (MATCHES_ONE_OF(binary->dynamic.soname ? binary->dynamic.soname : "", "libcudart.so*",
                     "libcudart-????????.so*", "libcuda.so*"))
    return RUNTIME_NONE;
  // A static runtime opens the driver with dlopen, so a file that imports symbols, and not that one, has
  // none.
  bool loads_driver = import_named(binary, "dlopen") || binary->symbols.count <= 1;
  bool built_in = false;
  if (loads_driver) visit_strings(binary, STATIC_RUNTIME_MARK, note_sighting, &built_in);
  if (built_in) return RUNTIME_STATIC;
  EACH_REF(symbol, binary->symbols)
    if (!symbol->defined && is_runtime_call(symbol->name)) return RUNTIME_SHARED;
  return RUNTIME_NONE;
}
