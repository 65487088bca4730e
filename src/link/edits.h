// Changes to the objects of a link. They are made to drafts, which become temporary copies.
#pragma once
#include "link/plan.h"
#include "model/reach.h"

ElfDraft *draft_of(Part *part);
const char *prefixed(const char *name); // with --cudasep-symbol-prefix

// Gives an object's registration symbols the visibility and the prefix that this link needs.
// Adds to `exports` those that other libraries must see.
void edit_registration(Part *part, const Plan *plan, Strings *exports);

// Readies a planned object for the host link: it registers in time, and has no stale mentions.
void edit_for_host_link(Part *part, const Reach *reach);
