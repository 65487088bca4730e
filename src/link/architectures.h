// The architectures of a device link. nvlink passes over an object that lacks one, and exits 0.
#pragma once
#include "model/object.h"

bool module_links_for(const Module *module, Arch target);

// nvcc flags for the architectures that every module has, those of `preferred` if it has any of them.
// With none in common, gives no flags and sets `*problem`.
Strings infer_architectures(Modules modules, Codes preferred, const char **problem);

// Why a link for `target` ("sm_90") would leave a module's code out, or NULL.
const char *missing_architecture(Modules modules, const char *target);

// Whether some module has no code but what -dlto links.
bool needs_device_lto(Modules modules);
