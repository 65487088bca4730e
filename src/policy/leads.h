// Which of a library's holdings each bound symbol leads to (see runtime/private/rivals.h for these terms).
// The answer is a graph: it follows the call graph backwards, from each own kernel and variable to the
// symbols that reach it.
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

// Host data that is private along with the code that names it.
typedef struct {
  const HostSymbol *symbol;
  bool is_guard;          // of an image's set-up, which may be of a header-only kernel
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

void merge_leads(Leads *leads, const Leads *more); // of the same file, read in another way
