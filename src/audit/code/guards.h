// Finds host data that guards device state, as `uploaded` does in
//   if (!uploaded) cudaMemcpyToSymbol(table, ...), uploaded = true;
// A function tests it and writes it, and only one outcome of the test touches the device. Data that is
// merely near a launch, such as a counter or a singleton, is no guard.
#pragma once
#include "audit/code/call_graph.h"

// For each symbol of .dynsym, whether it is such a guard.
bool *find_guards(const CallGraph *graph);

bool is_host_state(const Binary *binary, size_t symbol); // writable data of the user's, defined here or not
