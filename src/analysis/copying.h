// Which variables may have a copy in each image that uses them. That is so only if nobody can tell: nothing
// writes the variable, device code does nothing with its address but load from it, and host code does not
// name it. The PTX shows the uses, so without PTX only the compiler's own constants are copied.
#pragma once
#include "device/graph.h"

// The variables whose addresses the module does more with than load from them. They are returned as a list of
// strings in one block, so that the cache can hold them.
Bytes exposed_variables(const Module *module);

// A set of the graph's nodes, which was built from `modules`. `host_names` has the symbols that host objects
// leave undefined.
bool *copyable_variables(const DeviceGraph *graph, Modules modules, const Table *host_names);

// Whether the variable can have a shadow in host code. The compiler's own data has none, nor has a static
// local of a device function.
bool may_have_host_side(const char *variable);
