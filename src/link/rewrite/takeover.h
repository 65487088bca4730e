// A private library hides its registrars, so a program can no longer take it over as it would under nvcc (see
// plan/remote_modules.h). Where that could matter, each registrar first looks for a function with a name that
// only this set of modules has, and hands the call on if another file defines it.
#pragma once
#include "link/plan/plan.h"

// For the device-link object of a library.
void add_takeover_hooks(InputObject *link);

// For the device-link object of a link that takes libraries over. Adds the names to `exports`.
void answer_takeover_hooks(InputObject *link, const Plan *plan, Strings *exports);
