// Keeps a binding's copies of the constants (runtime/joined/binding.h) equal to their homes. An upload by a
// joined file is repeated for each copy. A constant that may be written in another way is copied before each
// launch, and in a graph every constant is, since the graph outlasts what is known when it is built.
#pragma once
#include "runtime/joined/binding.h"

CARRIED bool is_per_thread(const ForwardedCall *call); // its default stream is

CARRIED void route_constant(ForwardedCall *call, const JoinedVariable *variable);

// For a call that launches one of the binding's kernels, or puts one into a graph.
CARRIED void update_constants(Binding *binding, ForwardedCall *call);

// What a kernel's node is to wait for, its copies must wait for too.
CARRIED void extend_new_edges(const ForwardedCall *call);
