// For uploads to follow (policy/following.h), a file must see its own calls of the runtime that write a
// device variable, or use a kernel or variable. A call is *watched* when the object makes it through a jump,
// which goes to the file's follower if the link has one, and else straight to the runtime. So any tool can
// still link the object.
#pragma once
#include "device/jumps.h"
#include "device/object.h"
#include "format/elf_draft.h"

// Each of these two is followed by a runtime function's name. The first names the jump. The second names the
// follower's function that makes an upload in the runtime's place.
#define WATCH_PREFIX "__cudasep_watch1_"
#define FOLLOWER_PREFIX "__cudasep_follower1_"
#define BEFORE_USE "__cudasep_before_use1" // the hook of launches and other uses

// The runtime function that this jump stands for; else NULL.
const char *watched_call(const char *symbol);

// These give traits from cuda/runtime_calls.h. The first is 0 for a call that need not be watched. The second
// combines those of all the calls that the object should watch and does not.
unsigned watched_traits(const char *call);
unsigned unwatched_calls(const Object *object);

// An object for link-time optimization cannot be edited without losing that.
bool can_be_watched(const Object *object);

void watch_calls(const Object *object, ElfDraft *draft); // in `draft`, a copy of `object`
