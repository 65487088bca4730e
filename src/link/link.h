// A link from top to bottom. Each stage returns a value, which later stages only read:
//
//   Request -> LinkInputs -> Plan -> LinkedCode -> Edits -> the host linker runs
//
// No stage goes back to an earlier one. Where a tool's failure shows what no plan could foresee, the attempt
// is dropped, and the line is run again from its start with that lesson (link/request.h).
#pragma once
#include "link/plan_stage.h"

// The result of the stages up to the plan. They write nothing and link nothing, so the caller can still
// decide to run the user's command unchanged.
typedef struct {
  const LinkInputs *in;
  Plan plan;
} Survey;

Survey survey_link(Request request);
bool needs_changes(const Survey *survey);

// Makes the product, and returns once it is in place. Exits as the tool that failed did.
void run_link(Survey survey);

// For a link that needs no change: runs the user's own command, possibly by exec. Returns false if the linker
// turns out to have taken a module that needs a device link. The output is then removed, and the caller is to
// survey the link again with `lessons`.
bool run_unchanged(const Survey *survey, Strings command, Lessons *lessons);
