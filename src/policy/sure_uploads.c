#include "policy/sure_uploads.h"

#include "cuda/runtime_calls.h"
#include "host/addresses.h"
#include "host/trace.h"

enum { DEEPEST_CALL = 8, MOST_STEPS = 20000, TRACED_ARGUMENTS = 4 };
enum { WORK_LIMIT = 1 << 24 }; // for all variables together; past it, nothing more is proved

struct Prover {
  const CallGraph *graph;
  Addresses runtime, uploads; // the runtime's functions, and those that upload; sorted
  NodeSet registering, uploading;
  HostSymbols functions; // by address
  size_t work;
  // For the variable in hand.
  uint64_t shadow;
  NodeSet naming;
  Table proved; // "ADDRESS IS_HANDED_IT" -> non-NULL if that function surely uploads
};

typedef struct {
  Addresses places;
  VECTOR(Step) steps;
  VECTOR(bool) uploads;
} Body;

// Whether the function just returns a runtime call's result. The runtime's C++ wrappers, such as the template
// cudaMemcpyToSymbol, are such functions of the library's own, unless they were inlined.
static bool returns_status(const Prover *prover, uint64_t function) {
  Trace trace = start_trace(prover->graph->host, function);
  for (Step step; take_step(&trace, &step) && step.flow != FLOW_BRANCH && !step.is_undecodable;) {
    if (step.flow == FLOW_JUMP) return has_address(prover->runtime, step.named);
    if (step.flow == FLOW_RETURN) return trace.registers[trace.host->processor->returned].kind == STATUS;
    if (step.flow == FLOW_CALL && has_address(prover->runtime, step.named))
      trace.returned = (Value){STATUS, 0};
  }
  return false;
}

static bool is_sure(Prover *prover, uint64_t function, bool is_handed_it, int depth);

// Whether this call surely uploads the variable. `was_handed_it` says that the calling function received the
// shadow's address as an argument. DEEPEST_CALL bounds the recursion.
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
  for (Step step; take_step(&trace, &step) && body.steps.count < MOST_STEPS; prover->work++) {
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

// Whether the upload happens at or after step `i`, where `leads` has the answers so far for all steps. With
// `may`, one path is enough. Otherwise both sides of a branch must lead to it, except for a test of a runtime
// call's result.
static bool leads_on(const Body *body, const bool *leads, size_t i, bool may) {
  const Step *step = &body->steps.items[i];
  if (step->is_undecodable) return false; // it may go anywhere
  if (body->uploads.items[i]) return true;
  bool by_next = i + 1 < body->steps.count && leads[i + 1];
  if (step->flow != FLOW_BRANCH && step->flow != FLOW_JUMP) return step->flow != FLOW_RETURN && by_next;
  bool by_target = has_address(body->places, step->named) && leads[rank_of(body->places, step->named) - 1];
  if (step->flow == FLOW_JUMP) return by_target;
  return may || step->tests_status ? by_next || by_target : by_next && by_target;
}

// Changes the answers to `may` wherever the neighbouring steps call for that, until none changes.
static void settle(const Body *body, bool *leads, bool may) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = body->steps.count; i--;) {
      if (leads[i] == may || leads_on(body, leads, i, may) != may) continue;
      leads[i] = may;
      changed = true;
    }
  }
}

// The first pass marks the steps from which some path reaches the upload. The second unmarks those from which
// some path misses it. In that order, a loop before the upload counts as ending.
static bool always_uploads(const Body *body) {
  bool *leads = allocate(body->steps.count + 1, sizeof *leads);
  settle(body, leads, true);
  settle(body, leads, false);
  bool does = leads[0];
  release(leads);
  return does;
}

static bool is_sure(Prover *prover, uint64_t function, bool is_handed_it, int depth) {
  const char *key = format("%jx %d", (uintmax_t)function, is_handed_it);
  if (depth < DEEPEST_CALL && prover->work < WORK_LIMIT && table_add(&prover->proved, key, NULL)) {
    Body body = read_body(prover, function, is_handed_it, depth);
    if (always_uploads(&body)) *table_place(&prover->proved, key) = prover;
    release(body.places.items);
    release(body.steps.items);
    release(body.uploads.items);
  }
  return table_get(&prover->proved, key);
}

static int by_symbol_address(const void *a, const void *b) {
  return ORDER(((const HostSymbol *)a)->address, ((const HostSymbol *)b)->address);
}

Prover *start_proving(const CallGraph *graph, NodeSet registering) {
  Prover *prover = NEW(Prover);
  *prover = (Prover){.graph = graph,
                     .runtime = runtime_functions(graph),
                     .uploads = runtime_addresses(graph, UPLOADS),
                     .registering = registering,
                     .functions = FILTER_REF(HostSymbols, symbol, graph->host->symbols,
                                             symbol->defined && is_function(symbol)),
                     .naming = node_set(graph, (Addresses){0})};
  sort_addresses(&prover->uploads);
  SORT(prover->functions, by_symbol_address);
  prover->uploading = reaching(graph, prover->uploads, NULL);
  return prover;
}

// A function's references to itself do not count: it may recurse, or pass its own address to a profiler.
static bool has_no_caller(const CallGraph *graph, uint32_t node) {
  for (size_t i = graph->first_user[node]; i < graph->first_user[node + 1]; i++)
    if (graph->users[i] && graph->users[i] != node) return false;
  return true;
}

static void judge_entry(Prover *prover, uint64_t address, Uploaders *uploaders) {
  HostSymbols functions = prover->functions;
  for (size_t i = COUNT_BEFORE(&(HostSymbol){.address = address}, functions, by_symbol_address);
       i < functions.count && functions.items[i].address == address; i++) {
    if (is_sure(prover, address, false, 0))
      PUSH(uploaders->sure, functions.items[i].name);
    else
      uploaders->has_unproved_entry = true;
  }
}

static int by_name(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// A file may have thousands of variables, so this visits only the nodes that lead to this one, and reuses
// `prover->naming` in place of a new set.
Uploaders find_uploaders(Prover *prover, uint64_t shadow) {
  const CallGraph *graph = prover->graph;
  if (prover->work >= WORK_LIMIT) return (Uploaders){.has_unproved_entry = true};
  prover->shadow = shadow;
  prover->proved = (Table){0};
  VECTOR(uint32_t) nodes = {0};
  PUSH(nodes, (uint32_t)rank_of(graph->nodes, shadow));
  prover->naming.nodes[nodes.items[0]] = 1;
  for (size_t next = 0; next < nodes.count; next++) {
    uint32_t node = nodes.items[next];
    for (size_t i = graph->first_user[node]; i < graph->first_user[node + 1]; i++) {
      prover->work++;
      uint32_t user = graph->users[i];
      if (!user || prover->naming.nodes[user] || prover->registering.nodes[user]) continue;
      prover->naming.nodes[user] = 1;
      PUSH(nodes, user);
    }
  }
  Uploaders uploaders = {0};
  EACH(node, nodes)
    if (has_no_caller(graph, node)) judge_entry(prover, graph->nodes.items[node - 1], &uploaders);
  EACH(node, nodes) prover->naming.nodes[node] = 0;
  release(nodes.items);
  SORT(uploaders.sure, by_name);
  return uploaders;
}
