// What names what in a linked file: its functions and its data, cut up at every address that is named.
#pragma once
#include "audit/code/entities.h"

typedef struct {
  const char *name;
  uint64_t address;
} RuntimeCall;

typedef struct {
  const HostCode *host;
  Entities entities;
  VECTOR(RuntimeCall) runtime_calls; // imported, or of a static runtime
  Addresses nodes;                   // where each starts, sorted; node 0 is all that lies before the first
  uint32_t *first_user, *users;      // node n is named by users[first_user[n]] up to users[first_user[n + 1]]
} CallGraph;

// The nodes from which some others can be reached.
typedef struct {
  const CallGraph *graph;
  bool *nodes;
} Reaching;

CallGraph *build_call_graph(const HostCode *host, Entities entities);
Reaching reaching(const CallGraph *graph, Addresses goals);
bool reaches(Reaching set, uint64_t address);

Addresses entity_addresses(const CallGraph *graph);
Addresses runtime_addresses(const CallGraph *graph, const char *const *patterns); // NULL ends the patterns
