// The limits that modules meet only when they are linked together. Each function reads the modules' code, and
// says in a sentence what goes wrong, or gives NULL.
#pragma once
#include "device/object.h"

typedef struct {
  const char *symbol;
  const Module *user;
} Unresolved;

typedef VECTOR(Unresolved) Unresolveds;

// The symbols that the modules' kernels use and no module defines. In a link for PTX alone, nvlink does not
// report them, and the first launch would fail.
Unresolveds unresolved_in_use(Modules modules);

const char *register_excess(Modules modules); // a kernel with a limit calls a function that needs more
const char *constant_excess(Modules modules); // with the largest variables

// The runtime reports, for every kernel of an image, the lowest virtual architecture among the image's
// modules. Returns a module that makes this figure lower than what `sufferer` was compiled for, and the
// figure in `lowest`; or NULL.
const Module *lowering_module(Modules modules, const Module *sufferer, Arch target, unsigned *lowest);

// Whether the module's PTX has setmaxnreg instructions that ptxas dropped, as it may in relocatable code.
bool has_lost_setmaxnreg(const Module *module);
