// The limits that modules meet only when they are linked together. Each function reads the modules' code, and
// says in a sentence what goes wrong, or gives NULL.
#pragma once
#include "device/object.h"

typedef struct {
  const char *symbol;
  const Module *user;
} Unresolved;

typedef VECTOR(Unresolved) Unresolveds;

// What their kernels use, and none of them defines. For PTX alone, nobody looks before the driver does.
Unresolveds unresolved_in_use(Modules modules);

const char *register_excess(Modules modules); // a kernel with a limit calls a function that needs more
const char *constant_excess(Modules modules); // with the largest variables

// An image counts as compiled for the lowest virtual architecture of its modules. Returns a module that so
// lowers the `sufferer`, or NULL.
const Module *lowering_module(Modules modules, const Module *sufferer, Arch target, unsigned *lowest);

bool has_lost_setmaxnreg(const Module *module);
