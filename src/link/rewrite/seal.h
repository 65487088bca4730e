// Writes a sealed archive: one that carries its own device link, so that its users need neither nvcc nor
// cudasep. Its symbols are renamed with a prefix, so that two such archives with common code can be in one
// program.
#pragma once
#include "link/plan/plan.h"
#include "policy/rule.h"

void write_sealed_archive(const Plan *plan, const InputObject *device_link, Bindings bindings,
                          const char *path);
