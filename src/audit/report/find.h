// cudasep inspect --find: why cuModuleGetGlobal or cuModuleGetFunction returns 500, "not found".
#pragma once
#include "audit/report/inventory.h"

// Prints the answer, and returns whether the driver finds `name` as it is spelled.
bool find_name(const char *path, Inventories inventories, const char *name, bool json);
