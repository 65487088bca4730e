// Changes to the objects of a link. An input is never written to: a change goes into a draft, which is an
// object held in memory, and the draft becomes a temporary copy on the linker's line.
#pragma once
#include "link/plan/plan.h"

ElfDraft *draft_of(InputObject *input);

// Gives an object's registration symbols the visibility and the prefix that this link needs.
// Adds to `exports` those that other libraries must see.
void edit_registration(InputObject *input, const Plan *plan, Strings *exports);

// Readies a planned object for the host link: it registers in time, and has no stale references.
void edit_for_host_link(InputObject *input, bool registers_first);

void let_overrides_win(const Plan *plan, ElfDraft *draft); // adds the jumps to `draft`

// Lets a program take a library over, by way of the library's device-link object.
void add_takeover_hooks(InputObject *link);

// For the device-link object of a link that takes libraries over. Adds the names to `exports`.
void answer_takeover_hooks(InputObject *link, const Plan *plan, Strings *exports);

// The global symbols of the planned objects that --cudasep-export names.
Table symbols_to_export(const Plan *plan);

// Lifts their hidden visibility, and returns the functions among those.
Strings unhide(const Plan *plan, const Table *symbols);

// If the line has a version script, gives it a copy in which `names` are global.
void export_through_version_script(HostLine *line, Strings names);
