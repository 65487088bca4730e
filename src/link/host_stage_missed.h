// The linker may take a module that the plan did not foresee, from an archive that only a wrapper knows of,
// say. Its registrar is then undefined in the output, which would fail to load.
#pragma once
#include "link/plan_stage.h"

// Reads the output, and asks the linker where such modules came from. Says whether there are any.
bool find_missed_modules(const LinkInputs *in, const Plan *plan, const char *staged, Lessons *lessons);
