// Decides which modules a link holds, so that nvlink and ld agree on them. ld's choice of archive members
// depends on the device link at the head of the line, and that depends on ld's choice, so the planner repeats
// the selection until neither changes.
#pragma once
#include "link/plan/plan.h"

Plan make_plan(PlanRequest request);

// The planner's passes, each in a file of its own.

void note_waiting_libraries(Plan *plan); // after each selection
void note_takeovers(Plan *plan);         // once, before anything is wanted

// Fills in `archived_only`.
void note_unused_archives(Plan *plan);

// For a device-link object on a program's line: libraries that nvcc linked, and that it takes over by itself.
void note_libraries_covered_by(Plan *plan, const InputObject *link);

Codes image_codes(const Object *link); // of a device-link object

// Drops a device-link object that does not fit, and has the plan want its modules. Says whether it did.
bool drop_unfit_links(Plan *plan);

// Finds the candidates that define what the modules leave undefined and no joined library has, and
// what those do in turn. Earlier candidates win. False if some of the code cannot be read.
bool find_needed_candidates(const Plan *plan, Modules modules, Candidates candidates, Candidates *needed);

// For the device code that the link copies from shared libraries: notes whether it uses variables, and fails
// if a copy could not give the right results.
void judge_copies(Plan *plan);

void leave_out_dropped_libraries(Plan *plan); // from `joined`
