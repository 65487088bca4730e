// A file that was linked with the static CUDA runtime has half a megabyte of NVIDIA's code, which is often
// far more than its own. Decoding that again in every library would take most of check's time. So the first
// copy is analysed in full, and later copies are recognized and passed over.
//
// The runtime's code is one section, so its functions lie at the same distances from each other in every
// file. The unwind table gives those distances, also in a stripped file.
#pragma once
#include "host/call_graph.h"

typedef struct KnownRuntime KnownRuntime;
typedef VECTOR(KnownRuntime *) KnownRuntimes; // one for each release that has been seen

// Remembers the runtime in a finished graph, if it finds one.
void learn_runtime(KnownRuntimes *known, const CallGraph *graph);

// If the file has a known runtime, tells its unfinished graph which functions need no decoding, and returns
// true. Those functions lead neither to another of the runtime's entry points nor to the user's code.
bool pass_over_runtime(const KnownRuntimes *known, CallGraph *graph);
