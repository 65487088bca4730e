// Changes to the objects of a link. An input is never written to: a change goes into a draft, which is an
// object held in memory, and the draft becomes a temporary copy on the linker's line.
#pragma once
#include "link/cmdline/line_edits.h"
#include "link/plan/plan.h"
#include "link/rewrite/drafts.h"

ElfDraft *new_object_for(const Plan *plan); // an empty one, to be added to the link

// Gives an object's registration symbols the visibility and the prefix that this link needs.
// Adds to `exports` those that other libraries must see.
void edit_registration(Drafts *drafts, const InputObject *input, const Plan *plan, Strings *exports);

// Readies a planned object for the host link: it registers in time, and has no stale references.
void edit_for_host_link(Drafts *drafts, const InputObject *input, bool registers_first);

// Lets a program take a library over, by way of the library's device-link object.
void add_takeover_hooks(Drafts *drafts, const InputObject *link);

// For the device-link object of a link that takes libraries over. Adds the names to `exports`.
void answer_takeover_hooks(Drafts *drafts, const InputObject *link, const Plan *plan, Strings *exports);

// The global symbols of the planned objects that --cudasep-export names.
Table symbols_to_export(const Plan *plan);

// Lifts their hidden visibility, and returns the functions among those, which are linked as protected.
Strings unhide(Drafts *drafts, const Plan *plan, const Table *symbols);
// Gives those their default visibility, in the linked library at `path`.
void restore_visibility(const char *path, Strings unhidden);

// If the line has a version script, gives it a copy in which `names` are global.
void export_through_version_script(const HostLine *line, LineEdits *edits, Strings names);
