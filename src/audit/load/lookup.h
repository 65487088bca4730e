// Binds symbols as glibc's loader does, and so finds the device link that each module's call reaches.
#pragma once
#include "audit/load/process.h"

void bind_symbols(Process *process);

// Whether the loader looks for the symbol in other files before this one.
bool is_looked_up_first(const Binary *binary, size_t symbol);
