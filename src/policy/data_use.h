// What host code does with its global variables. Above all it finds those that guard an image's state, as
// `uploaded` does in
//   if (!uploaded) cudaMemcpyToSymbol(table, ...), uploaded = true;
// A function tests such a guard and writes it, and only one outcome of the test sets the image up. Data that
// is merely near a launch, such as a counter or a stream that is created once, is no guard. A name or a size
// cannot tell the two apart, so the machine code is traced, at any level of optimization.
//
// No such search is complete. Where it misses a guard, the upload follows (policy/following.h).
#pragma once
#include "host/call_graph.h"
#include "policy/ownership.h"

// For each kind of work on the device, the host code and data that lead to it.
typedef struct {
  NodeSet state;     // using a device variable, or launching a kernel that uses one
  NodeSet kernels;   // using any kernel
  NodeSet preparing; // a call that changes a kernel's attributes, or keeps a handle to it
  NodeSet specific;  // work whose outcome may depend on which library's image does it
} ImageWork;

// `counts` has a flag for each of the graph's entities, and only those with it set are looked at. Paths to
// the library's own entities do not pass through `own_barriers`, nor those to header-only ones through
// `header_barriers`.
ImageWork find_image_work(const CallGraph *graph, const Ownership *ownership, const bool *counts,
                          const NodeSet *own_barriers, const NodeSet *header_barriers);

typedef struct {
  bool guards_image;
  bool guards_other;  // it guards a one-time set-up that has nothing to do with an image
  bool counted;       // it is a counter: its new value is computed from its old one
  bool holds_address; // it holds the address of a kernel or device variable
  // One more than the index of the guard under which it is set, by the runtime or by the guard's function; or
  // 0.
  size_t set_under;
  Addresses decided_in; // the functions in which it was seen to guard an image or to hold an address
} DataUse;

// In `function`, only one outcome of the guard's test leads to `work`, which is a function or an entity.
typedef struct {
  const HostSymbol *guard; // NULL for one that lies behind a pointer, in memory that other files can reach
  uint64_t function, work;
} GuardedWork;

typedef struct {
  DataUse *uses; // for each of the host's symbols
  VECTOR(GuardedWork) guarded;
} DataUses;

// Traces the functions that lead to work on the image, and those in `more`.
DataUses find_data_uses(const CallGraph *graph, const ImageWork *work, Addresses more);
