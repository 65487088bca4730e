// Which further modules a link's device code refers to. ld cannot tell: a kernel's calls leave no trace in
// the host's symbols.
#pragma once
#include "link/plan/plan.h"

// Finds the candidates that define what the modules leave undefined and no joined library has, and
// what those do in turn. Earlier candidates win. False if some of the code cannot be read.
bool find_needed_candidates(const Plan *plan, Modules modules, Candidates candidates, Candidates *needed);
