// What names what in host code. A node is a function, a variable, or a stretch of data between two addresses
// that are named. An edge is a call, an address taken, or a pointer in data. The graph is walked backwards,
// to learn what can reach a kernel, a variable or a call of the runtime.
#pragma once
#include "cuda/runtime_calls.h"
#include "host/entities.h"

typedef struct {
  const char *name;
  uint64_t address;
} RuntimeCall;

typedef struct {
  const HostCode *host;
  Entities entities;
  Addresses initializers;            // the constructors that are not there for registration
  VECTOR(RuntimeCall) runtime_calls; // imported, or of a static runtime
  Addresses nodes;                   // where each starts, sorted; node 0 is all that lies before the first
  uint32_t *first_user, *users;      // node n is named by users[first_user[n]] up to users[first_user[n + 1]]

  // The caller may set these between the two steps, for code whose edges are known not to matter.
  Addresses passed_over;                 // functions that are not to be decoded, sorted
  VECTOR(RuntimeCall) passed_over_calls; // the runtime's entry points among them
} CallGraph;

typedef struct {
  const CallGraph *graph;
  uint32_t *nodes; // 0 for a node that is not in the set; else one more than the index of what put it there
} NodeSet;

// It is built in two steps, since the second reads all of the code.
CallGraph *start_call_graph(const HostCode *host); // finds the entities
void finish_call_graph(CallGraph *graph);
Addresses functions_to_decode(const CallGraph *graph); // all but those that are passed over

NodeSet node_set(const CallGraph *graph, Addresses members);
NodeSet merged(NodeSet a, NodeSet b); // changes `a`
NodeSet complement_of(NodeSet set);
bool is_in(NodeSet set, uint64_t address);
Addresses users_of(const CallGraph *graph, uint64_t address);

// The nodes from which a goal can be reached, and those that can be reached from a root. Neither search
// enters one of the `barriers`, which may be NULL.
NodeSet reaching(const CallGraph *graph, Addresses goals, const NodeSet *barriers);
NodeSet reached(const CallGraph *graph, Addresses roots, const NodeSet *barriers);
size_t origin_in(NodeSet set, uint64_t member); // the index of a goal or root that leads to it

Addresses entity_addresses(const CallGraph *graph);
NodeSet registering_functions(const CallGraph *graph);
Addresses runtime_functions(const CallGraph *graph); // sorted

// Where the file's calls with any of these traits are.
Addresses runtime_addresses(const CallGraph *graph, unsigned traits);
