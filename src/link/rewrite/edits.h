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
