#include "runtime/joined/driver_link.h"

#include "runtime/joined/cuda_calls.h"
#include "runtime/ptx/entry.h"
#include <stdio.h>

DriverLink link_by_driver(const PointerList *fatbins, unsigned architecture) {
  enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6, TARGET = 9, FATBIN_INPUT = 2, LOG_SIZE = 4096 };
  DriverLink link = {.log = carried_allocate(LOG_SIZE + 1, 1)};
  int options[] = {ERROR_LOG, ERROR_LOG_SIZE, TARGET};
  uintptr_t values[] = {(uintptr_t)link.log, LOG_SIZE, architecture};
  unsigned option_count =
      architecture == current_architecture() ? 2 : 3; // the context's GPU also runs sm_90a
  void *state = NULL, *cubin = NULL;
  size_t size = 0;
  int error =
      DRIVER(cuLinkCreate_v2, unsigned, int *, uintptr_t *, void **)(option_count, options, values, &state);
  EACH_POINTER(const void, fatbin, *fatbins)
    if (!error)
      error = DRIVER(cuLinkAddData_v2, void *, int, const void *, size_t, const char *, unsigned, void *,
                     void *)(state, FATBIN_INPUT, fatbin, size_of_fatbin(fatbin), "a module", 0, NULL, NULL);
  if (!error) error = DRIVER(cuLinkComplete, void *, void **, size_t *)(state, &cubin, &size);
  if (!error && cubin) add_cubin_to_fatbin(&link.fatbin, cubin, size, architecture);
  if (state) DRIVER(cuLinkDestroy, void *)(state);
  if (!*link.log) snprintf(link.log, LOG_SIZE, "CUDA error %d", error);
  if (!link.fatbin.size) return link;
  carried_free(link.log);
  return (DriverLink){link.fatbin, NULL};
}
