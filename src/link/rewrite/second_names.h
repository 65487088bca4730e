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

// A non-PIE program uses its own PLT entry as the address of a library's function. The runtime knows a kernel
// by its stub's address, so the program and the library must use the same symbol for it. This renames the
// program's references to the kernels' second names, and returns whether there were any.
bool use_second_kernel_names(Drafts *drafts, const Plan *plan, const Object *program);
