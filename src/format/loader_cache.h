// Reads ld.so.cache, where ldconfig lists the system's libraries.
#pragma once
#include "base/base.h"

#define LOADER_CACHE "/etc/ld.so.cache"

// The paths listed for a soname, for whichever processor. Like the loader, it ignores a damaged cache.
Strings cached_libraries(Bytes cache, const char *soname);
