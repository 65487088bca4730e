// What each joined file does for itself: it takes its modules' calls, finds the leader, and shows it the
// calls of the runtime.
#pragma once
#include "runtime/meeting.h"

CARRIED void join_module(unsigned slot, Callback callback);
