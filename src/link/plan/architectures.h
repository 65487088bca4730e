// The GPU architectures of a device link. nvlink passes over an object that lacks one and exits 0, so that
// its kernels are missing at run time. This chooses them where the line names none, and finds such objects.
#pragma once
#include "device/object.h"

// nvcc flags for the architectures of an earlier device link, unless none of them suits; else for those that
// every module has. With none in common, gives no flags and sets `*problem`.
Strings infer_architectures(Modules modules, Codes earlier, bool allows_missing, const char **problem);

// Why a link for `target` ("sm_90") would leave a module's code out, or NULL.
const char *missing_architecture(Modules modules, const char *target);

// Whether some module has no code but what -dlto links.
bool needs_device_lto(Modules modules);

// Whether some module of the user's has code for -dlto, alone or beside other forms.
bool has_lto_code(Modules modules);
