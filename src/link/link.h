// A link from top to bottom. Each stage returns a value, which later stages only read:
//
//   Request -> LinkInputs -> Plan -> LinkedCode -> Edits -> the host linker runs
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
void run_link(const Survey *survey);

// For a link that needs no change: runs the user's own command, and may never return. If the output has
// device code after all, it is removed, and the link is to be surveyed again with the result.
MissedModules run_unchanged(const Survey *survey, Strings command);
