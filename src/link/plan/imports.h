// A link may take a copy of device code that lies in a shared library. If that code reaches a variable, the
// copy must use the library's own, by its address (runtime/joined_binding.h).
#pragma once
#include "link/plan/plan.h"

// Notes in the plan whether a copy has state. Fails for one that could not be made right.
void judge_copies(Plan *plan);
