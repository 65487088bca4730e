// Works out, for each bound host symbol, which of the library's modules, kernels and variables it leads to.
// The loaded library needs that, because it repoints a symbol only against a rival that holds one of those
// (runtime/private/rivals.h).
//
// A list for each symbol would be too large, so the answer is a graph. Its edges are those of the call graph
// reversed: they run from each holding to the functions that use it, and on to their callers.
#pragma once
#include "host/call_graph.h"
#include "policy/ownership.h"

typedef struct {
  uint32_t node;
  unsigned flags; // of the record's slot
} Listed;

typedef struct {
  uint32_t from, to;
} Lead;

typedef struct {
  uint32_t node_count;
  VECTOR(Lead) edges;
  Table holdings, symbols; // name -> Listed
} Leads;

// A host variable of which the library is to use its own copy.
typedef struct {
  const HostSymbol *symbol;
  bool is_guard;          // it guards an image's set-up, perhaps that of a header-only kernel
  bool lies_beside_state; // its object defines a device variable
  Addresses tied_to;      // further code or data that it goes with
} PrivateData;
typedef VECTOR(PrivateData) PrivateDatas;

typedef struct {
  const CallGraph *graph;
  const Ownership *ownership;
  NodeSet reaching; // what leads to an own entity or to private data
  NodeSet barriers;
  PrivateDatas data;
} LeadsQuestion;

Leads find_leads(const LeadsQuestion *question);

// Adds a symbol of the question's call graph.
void list_symbol(Leads *leads, const CallGraph *graph, const HostSymbol *symbol, unsigned flags);

void merge_leads(Leads *leads, const Leads *more); // `more` is from the linked file
