// What the leader does with a joined file's calls of the runtime. For a kernel or variable of an image that
// registered when it was loaded, nothing. A bound image is first made ready in the current context.
#pragma once
#include "runtime/meeting.h"

CARRIED void route_call(Member *member, ForwardedCall *call);

// Host code may name a managed variable of any image, so this readies them all.
CARRIED char initialize_managed_variables(char (*initialize_module)(void **handle));
