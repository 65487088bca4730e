// A link from top to bottom. Each stage returns a value, which later stages only read:
//
//   Request -> LinkInputs -> Plan -> LinkedCode -> Edits -> the host linker runs
//
// No stage goes back to an earlier one. Where a tool's failure shows what no plan could foresee, the attempt
// is dropped, and the line is run again from its start with that lesson (link/request.h).
#pragma once
#include "link/plan_stage.h"

// The first three stages. They change nothing and run no link, so a caller can still decide to stay out.
typedef struct {
  const LinkInputs *in;
  Plan plan;
} Survey;

Survey survey_link(Request request);
bool needs_changes(const Survey *survey);

// Makes the product, and returns once it is in place. Exits as the tool that failed did.
void run_link(Survey survey);

// For a link that needs no change: runs the user's own command, and may never return. False if the output has
// device code after all. It is then removed, and the link is to be surveyed again with the lesson.
bool run_unchanged(const Survey *survey, Strings command, Lessons *lessons);
