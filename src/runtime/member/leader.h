// The first joined file to start *leads*: its copy of this code works for all. It takes each joined file into
// the set as that is loaded, and registers the images that the set makes. It never replaces an image that a
// context may have loaded. Bound images wait for their first use (runtime/bound/binding.h).
#pragma once
#include "runtime/meeting.h"

CARRIED const Leader *become_leader(void);
