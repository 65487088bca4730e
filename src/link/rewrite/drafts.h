// The edited versions of a link's objects. An input is never written to: the first change to an object makes
// a *draft* of it in memory, and the draft later becomes a temporary file that takes the object's place.
#pragma once
#include "link/resolve/inputs.h"

typedef struct Drafts Drafts;

// `earlier` may be NULL. The new set starts with its changes, and leaves it as it is.
Drafts *new_drafts(const Drafts *earlier);

ElfDraft *draft_of(Drafts *drafts, const InputObject *input); // to make a change in

// What is to be linked in the object's place; NULL if the object's own file will do.
const ElfDraft *find_draft(const Drafts *drafts, const InputObject *input);
