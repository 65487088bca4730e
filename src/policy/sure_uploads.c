#include "policy/sure_uploads.h"

#include "host/addresses.h"
#include "host/trace.h"
#include "policy/runtime_calls.h"

enum { DEEPEST_CALL = 8, MOST_STEPS = 20000, TRACED_ARGUMENTS = 4 };

typedef struct {
  const CallGraph *graph;
  Addresses runtime, uploads; // the runtime's functions, and those that upload; sorted
  NodeSet naming, uploading;
  uint64_t shadow;
  Table proved; // "FUNCTION HANDED" -> non-NULL if it is
} Prover;

typedef struct {
  Addresses places;
  VECTOR(Step) steps;
  VECTOR(bool) uploads;
} Body;

// The runtime's C++ wrappers are functions of the library's, unless they were inlined.
static bool returns_status(const Prover *prover, uint64_t function) {
  Trace trace = start_trace(prover->graph->host, function);
  for (Step step; take_step(&trace, &step) && step.flow != FLOW_BRANCH;) {
    if (step.flow == FLOW_JUMP) return has_address(prover->runtime, step.named);
    if (step.flow == FLOW_RETURN) return trace.registers[trace.host->processor->returned].kind == STATUS;
    if (step.flow == FLOW_CALL && has_address(prover->runtime, step.named))
      trace.returned = (Value){STATUS, 0};
  }
  return false;
}

static bool is_sure(Prover *prover, uint64_t function, bool is_handed_it, int depth);

// DEEPEST_CALL bounds the recursion.
static bool call_uploads(Prover *prover, const Trace *trace, uint64_t callee, bool was_handed_it, int depth) {
  bool hands_it = was_handed_it;
  for (int i = 0; i < TRACED_ARGUMENTS; i++) hands_it |= address_argument(trace, i) == prover->shadow;
  if (has_address(prover->uploads, callee))
    return was_handed_it || address_argument(trace, 0) == prover->shadow;
  if (is_in(prover->naming, callee)) return is_sure(prover, callee, false, depth + 1);
  return hands_it && is_in(prover->uploading, callee) && is_sure(prover, callee, true, depth + 1);
}

static Body read_body(Prover *prover, uint64_t function, bool is_handed_it, int depth) {
  Body body = {0};
  Trace trace = start_trace(prover->graph->host, function);
  uint64_t size = trace.rest.size;
  for (Step step; take_step(&trace, &step) && body.steps.count < MOST_STEPS;) {
    bool is_call =
        step.named && (step.flow == FLOW_CALL || (step.flow == FLOW_JUMP && step.named - function >= size));
    bool uploads = is_call && call_uploads(prover, &trace, step.named, is_handed_it, depth);
    if (is_call && (has_address(prover->runtime, step.named) || returns_status(prover, step.named)))
      trace.returned = (Value){STATUS, 0};
    PUSH(body.places, step.at);
    PUSH(body.steps, step);
    PUSH(body.uploads, uploads);
  }
  return body;
}

// Whether the upload comes after step `i`, given the same of every other step. With `may`, on any way.
static bool leads_on(const Body *body, const bool *leads, size_t i, bool may) {
  const Step *step = &body->steps.items[i];
  if (body->uploads.items[i]) return true;
  bool by_next = i + 1 < body->steps.count && leads[i + 1];
  if (step->flow != FLOW_BRANCH && step->flow != FLOW_JUMP) return step->flow != FLOW_RETURN && by_next;
  bool by_target = has_address(body->places, step->named) && leads[rank_of(body->places, step->named) - 1];
  if (step->flow == FLOW_JUMP) return by_target;
  return may || step->tests_status ? by_next || by_target : by_next && by_target;
}

// First the steps that can lead to it, and then out go those that can miss it. A loop is thus taken to end.
static bool always_uploads(const Body *body) {
  bool *leads = allocate(body->steps.count + 1, sizeof *leads);
  for (int may = 1; may >= 0; may--)
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t i = body->steps.count; i--;) {
        if (leads[i] == may || leads_on(body, leads, i, may) != may) continue;
        leads[i] = may;
        changed = true;
      }
    }
  return leads[0];
}

static bool is_sure(Prover *prover, uint64_t function, bool is_handed_it, int depth) {
  const char *key = format("%jx %d", (uintmax_t)function, is_handed_it);
  if (depth < DEEPEST_CALL && table_add(&prover->proved, key, NULL)) {
    Body body = read_body(prover, function, is_handed_it, depth);
    if (always_uploads(&body)) *table_place(&prover->proved, key) = prover;
  }
  return table_get(&prover->proved, key);
}

Addresses sure_uploaders(const CallGraph *graph, Addresses functions, uint64_t shadow, NodeSet naming) {
  Prover prover = {.graph = graph,
                   .runtime = runtime_functions(graph),
                   .uploads = runtime_addresses(graph, UPLOADS),
                   .naming = naming,
                   .shadow = shadow};
  sort_addresses(&prover.uploads);
  prover.uploading = reaching(graph, prover.uploads, NULL);
  return FILTER(Addresses, function, functions, is_sure(&prover, function, false, 0));
}
