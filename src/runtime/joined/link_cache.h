// Keeps what the driver has linked in cudasep's cache folder, for later runs. Nothing here starts the driver.
#pragma once
#include "runtime/joined/record.h"

typedef struct {
  uint64_t halves[2];
} LinkKey;

CARRIED LinkKey key_of_modules(JoinedModule *const *modules, size_t count); // and of the driver's version
CARRIED void add_to_key(LinkKey *key, uint64_t word);

// An entry starts with a fat binary. The result is from carried_allocate(), or NULL.
CARRIED unsigned char *read_link_cache(LinkKey key);
CARRIED void write_link_cache(LinkKey key, const void *entry, size_t size);
CARRIED bool can_write_cache(void);
