// The driver opens its linker with a lock held that a library's registration needs, and registration runs
// inside dlopen: the two would wait for each other. So such work first takes the dynamic loader's lock.
#pragma once
#include "runtime/carried.h"

#define BETWEEN_LOADS_SYMBOL "__cudasep_between_loads1"

// Runs `work` while no other thread is inside dlopen. In a file that hides that symbol, it just runs `work`.
CARRIED void run_between_loads(void (*work)(void *context), void *context);
