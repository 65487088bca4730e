// Has the GPU's driver link modules, and keeps the result in cudasep's cache for later runs.
#pragma once
#include "runtime/joined/record.h"

enum { CUBIN_OFFSET = 80 }; // in a fat binary with one entry

typedef struct {
  unsigned char *fatbin; // with one cubin; from carried_allocate(), or NULL after a failure
  size_t size;
  char *log; // the linker's, after a failure
} DriverLink;

// For the GPU of the current context.
CARRIED DriverLink link_by_driver(JoinedModule *const *modules, size_t count);

// What an earlier run linked, for whichever GPU; or NULL. This does not start the driver.
CARRIED unsigned char *cached_fatbin(JoinedModule *const *modules, size_t count);

CARRIED bool can_write_cache(void);
