// Decides which modules a link holds, so that nvlink and ld agree on them. ld's choice of archive members
// depends on the device link at the head of the line, and that depends on ld's choice, so the planner repeats
// the selection until neither changes.
#pragma once
#include "link/plan/plan.h"

Plan make_plan(PlanRequest request);

Plan revise_plan(const Plan *plan); // once more is known of its inputs
