// For uploads to follow (policy/following.h), a library must see its own calls of a few runtime functions. An
// object is *watched* when it makes each of those through a jump, which goes to the library's follower if the
// link has one, and else straight to the runtime. So any tool can still link the object.
#pragma once
#include "device/object.h"
#include "format/elf_draft.h"

// With a function's name after them: the jump, and the follower's function.
#define WATCH_PREFIX "__cudasep_watch1_"
#define FOLLOWER_PREFIX "__cudasep_follower1_"

// The runtime function that this jump stands for; else NULL.
const char *watched_call(const char *symbol);

bool is_watched(const Object *object);
bool has_unwatched_calls(const Object *object);
void watch_calls(const Object *object, ElfDraft *draft); // in `draft`, a copy of `object`
