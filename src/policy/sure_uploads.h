// Proves that a function uploads a device variable whenever it is called. Only the failure of an earlier
// runtime call may keep it from that. Any other condition might hang on state that another library has
// changed, so whatever cannot be followed counts as not proved.
#pragma once
#include "host/call_graph.h"

typedef struct Prover Prover;
Prover *start_proving(const CallGraph *graph, NodeSet registering);

// The *entry points* that lead to a variable: global functions that nothing in the file calls.
typedef struct {
  Strings sure; // those that surely upload it, sorted
  bool has_unproved_entry;
} Uploaders;

Uploaders find_uploaders(Prover *prover, uint64_t shadow);
