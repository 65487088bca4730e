// Proves that a function uploads a device variable whenever it is called. Only the failure of an earlier
// runtime call may keep it from that. Any other condition might hang on state that another library has
// changed, so whatever cannot be followed counts as not proved.
#pragma once
#include "host/call_graph.h"

// Of the `functions`, those that surely upload the variable with this shadow. `naming` is all that leads to
// it.
Addresses sure_uploaders(const CallGraph *graph, Addresses functions, uint64_t shadow, NodeSet naming);
