// Lets a program use a library that an earlier release bound at link time (policy/binding_record.h). Such a
// library calls its functions and registers its kernels by second names, so the program must define or use
// those too. Only the linked program shows what it overrides and which addresses it makes up, so these
// functions read that.
#pragma once
#include "link/plan/plan.h"
#include "link/rewrite/drafts.h"

// Returns an object that defines the second name of each function that the program, or a library with no
// device code, overrides; NULL if there is none.
const char *let_overrides_win(const Plan *plan, const Object *program);

// A program at a fixed position makes up an address for each library function whose address it takes. For a
// kernel with a second name, this has it refer to that name, so that the library registers the same address.
// Says whether it did.
bool use_second_kernel_names(Drafts *drafts, const Plan *plan, const Object *program);
