// The last stage of a link: writes the edited copies, and runs the host linker. The first two functions
// return where the output lies until it is published.
#pragma once
#include "link/edit_stage.h"
#include "link/host/linker_run.h"

const char *link_host_code(const LinkInputs *in, const LinkedCode *code, const Edits *edits);
const char *link_host_code_as_given(const LinkInputs *in);

Linker linker_of(const LinkInputs *in);

// Says whether the linker took modules that the plan did not foresee, and asks it where they came from.
bool find_missed_modules(const LinkInputs *in, const Plan *plan, const char *staged, Lessons *lessons);
