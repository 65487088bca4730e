// How siblings pass uploads on (runtime/private/holder.h). Only constructors and destructors change a
// family's list, and the loader runs those one at a time, so an upload takes no lock.
//
// The first use of a file's code in a context loads it, and that waits for all work in the context. Following
// must add no such wait. So siblings are loaded together, at the first use of any, and a late sibling is left
// alone until its own first use. It then *catches up*: it copies what it has missed.
#pragma once
#include "runtime/carried.h"
#include "runtime/private/holder.h"
#include <time.h>

CARRIED void join_families(Holder *holder);
CARRIED void leave_families(Holder *holder, bool waits_for_visitors);

CARRIED uint64_t context_in_use(void); // a number that is never used again; 0 if the thread has no context

CARRIED ContextState *state_in(Holder *holder, uint64_t context);

// Before any use of the holder's kernels or variables.
CARRIED void catch_up_with_family(Holder *holder);

// After an upload to the holder's own copy. Returns the CUDA error of repeating it for a sibling.
CARRIED int pass_on(Holder *holder, uint32_t variable, const Upload *upload);

// The same towards siblings that have version 1 of families. With no `upload`, the copy only ceases to
// follow.
CARRIED void meet_first_families(Holder *holder);
CARRIED void leave_first_families(Holder *holder, bool waits_for_visitors);
CARRIED void *latest_in_first_family(const Holder *holder, uint32_t variable); // its address, or NULL
CARRIED int pass_on_to_first_family(const Holder *holder, uint32_t variable, const Upload *upload);

#define ADD_TO(place, amount) __atomic_add_fetch(&(place), amount, __ATOMIC_SEQ_CST)

static inline void pause_briefly(void) { nanosleep(&(struct timespec){0, 100000}, NULL); }
