// cudasep repair: writes a copy of a library in which registration is hidden and what belongs to its image
// binds inside it. Only the dynamic symbol table changes. Returns false if the copy still has a fault.
#pragma once
#include "cmd/options.h"

bool run_repair(const Options *options);
