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

// Whether the link has inputs for which exit_with_causes() could have something to say.
bool may_fail_for_cuda(const LinkInputs *in, const Plan *plan);
// After a host link has failed: adds a note for each undefined symbol whose cause lies in CUDA, and exits as
// the linker did.
_Noreturn void exit_with_causes(const LinkInputs *in, const Command *failed);
// Runs the link as the user wrote it. If that fails, exits likewise.
void run_users_link(const LinkInputs *in, const Plan *plan, Strings argv);
