#include "host/call_graph.h"

#include "base/file.h"
#include "device/watching.h"
#include "host/addresses.h"
#include "host/trace.h"

enum { SWEEP_SIZE = 4 << 20, LAUNCH_HELPERS = 3 };

typedef struct {
  uint64_t from, to;
} Edge;

typedef struct {
  CallGraph *graph;
  const HostCode *host;
  VECTOR(Edge) edges;
  Addresses allocators; // a replaced operator new may use the device, and yet its callers do not
  bool stripped;
} Builder;

static bool is_worth_an_edge(const Builder *builder, const Area *area, uint64_t to) {
  if (area && area->kind == AREA_CONSTANTS) return entity_at(builder->graph->entities, to);
  if (area) return !has_address(builder->allocators, to);
  const HostSymbol *symbol = symbol_outside_areas(builder->host, to);
  return symbol && (symbol->type == STT_TLS || is_runtime_call(symbol->name));
}

static void add_edge(Builder *builder, uint64_t from, uint64_t to) {
  const Area *area = to < MADE_UP ? area_at(builder->host, to) : NULL;
  if (!is_worth_an_edge(builder, area, to)) return;
  PUSH(builder->edges, (Edge){from, to});
  // A linked file may have no symbols to say where its data begin.
  if (builder->host->binary && area && area->kind != AREA_CODE) PUSH(builder->graph->nodes, to);
}

// crtbegin.o takes the address of the end of .data just before it refers to _ITM_registerTMCloneTable. That
// address is also the start of the next section, which may list every function for a tracer. It is no use of
// that section, so the caller drops the edge.
static bool is_clone_table_hook(const HostCode *host, uint64_t address) {
  const HostSymbol *import = symbol_outside_areas(host, address);
  return import && ends_with(import->name, "egisterTMCloneTable");
}

// After bytes that cannot be decoded, nobody knows where instructions begin. A missed edge could leave a
// launcher unbound, so any reading that names a function, a kernel or a variable exactly counts.
static void add_possible_edges(Builder *builder, uint64_t function, uint64_t undecodable) {
  const HostCode *host = builder->host;
  Addresses named = addresses_named_at_any_offset(host, undecodable);
  EACH(address, named)
    if (has_address(host->starts, address) || entity_at(builder->graph->entities, address) ||
        symbol_outside_areas(host, address))
      add_edge(builder, function, address);
  release(named.items);
}

static void add_decoded_function(Builder *builder, uint64_t function) {
  Trace trace = start_trace(builder->host, function);
  uint64_t size = trace.rest.size, previous = 0;
  bool is_in_doubt = false;
  for (Step step; take_step(&trace, &step);) {
    if (step.is_undecodable && !is_in_doubt) add_possible_edges(builder, function, step.at);
    is_in_doubt |= step.is_undecodable;
    if (!step.named || step.named - function < size || step.named == previous) continue;
    if (is_clone_table_hook(builder->host, step.named) && builder->edges.count &&
        LAST(builder->edges).to == previous)
      builder->edges.count--;
    add_edge(builder, function, step.named);
    previous = step.named;
    // The static runtime's entry points give their own names to profilers.
    const char *text =
        builder->stripped && step.flow == FLOW_NEXT ? identifier_at(builder->host, step.named) : NULL;
    if (text && is_runtime_call(text)) PUSH(builder->graph->runtime_calls, (RuntimeCall){text, function});
  }
}

Addresses functions_to_decode(const CallGraph *graph) {
  if (!graph->passed_over.count) return graph->host->starts;
  Addresses functions = {0};
  size_t passed = 0;
  EACH(start, graph->host->starts) {
    if (passed < graph->passed_over.count && graph->passed_over.items[passed] == start)
      passed++;
    else
      PUSH(functions, start);
  }
  return functions;
}

static void add_decoded_functions(Builder *builder) {
  const HostCode *host = builder->host;
  uint64_t swept = 0;
  PUSH_ALL(builder->graph->runtime_calls, builder->graph->passed_over_calls);
  EACH(start, functions_to_decode(builder->graph)) {
    const Area *area = area_at(host, start);
    if (area && area->must_decode) add_decoded_function(builder, start);
    if (host->binary && start - swept > SWEEP_SIZE) forget_pages(host->binary->elf->bytes), swept = start;
  }
}

// Adds the edges of sections that are not decoded, from their relocations. A PC-relative addend counts from
// the end of the instruction, which is taken to be the end of the 4-byte field.
static void add_fixups(Builder *builder) {
  const Area *area = builder->host->areas.items;
  EACH_REF(fixup, builder->host->fixups) {
    while (fixup->place >= area->address + area->size && area < &LAST(builder->host->areas)) area++;
    int32_t offset = fixup->kind == FIXUP_RELATIVE ? fixup->addend + 4 : fixup->addend;
    if (!area->must_decode)
      add_edge(builder, fixup->place, fixup->symbol + (offset > 0 ? (uint64_t)offset : 0));
  }
}

static void add_pointers(Builder *builder, const Binary *binary) {
  EACH_REF(relocation, binary->relocations) {
    const Area *area = area_at(builder->host, relocation->offset);
    if (area && area->kind != AREA_GOT)
      add_edge(builder, relocation->offset, relocation_target(binary, relocation));
  }
}

static void add_unexported_symbols(Builder *builder) {
  CallGraph *graph = builder->graph;
  builder->stripped = true;
  EACH_REF(symbol, builder->host->cuda_functions) {
    const char *watched = watched_call(symbol->name);
    if (watched) PUSH(graph->runtime_calls, (RuntimeCall){watched, symbol->value});
    if (watched || symbol->type != STT_FUNC) continue;
    bool is_passed_over = has_address(graph->passed_over, symbol->value);
    if (!is_passed_over && !is_runtime_call(symbol->name)) continue;
    if (!is_passed_over) PUSH(graph->runtime_calls, (RuntimeCall){symbol->name, symbol->value});
    builder->stripped = false;
  }
}

static void add_symbols(Builder *builder) {
  CallGraph *graph = builder->graph;
  const Binary *binary = builder->host->binary;
  if (binary) add_unexported_symbols(builder);
  EACH_REF(symbol, builder->host->symbols) {
    if (binary || !symbol->defined) PUSH(graph->nodes, symbol->address);
    if (binary && symbol->type == STT_OBJECT) PUSH(graph->nodes, symbol->address + symbol->size);
    if (is_allocator(symbol->name)) PUSH(builder->allocators, symbol->address);
    if (symbol->defined && watched_call(symbol->name))
      PUSH(graph->runtime_calls, (RuntimeCall){watched_call(symbol->name), symbol->address});
    if (symbol->defined || !is_runtime_call(symbol->name)) continue;
    PUSH(graph->runtime_calls, (RuntimeCall){symbol->name, symbol->address});
    builder->stripped = false; // no static runtime to look for
  }
  sort_addresses(&builder->allocators);
}

// In a stripped static runtime, the helpers of <<<>>> are the only entry points that do not mention their own
// names. They lie right after __cudaRegisterFunction, whose address the kernels' registration shows.
static void add_launch_helpers(CallGraph *graph) {
  Addresses starts = graph->host->starts;
  EACH_REF(entity, graph->entities) {
    if (!entity->kernel || !has_address(starts, entity->registered_by)) continue;
    size_t next = rank_of(starts, entity->registered_by);
    for (size_t i = next; i < starts.count && i < next + LAUNCH_HELPERS; i++)
      PUSH(graph->runtime_calls, (RuntimeCall){"__cudaPushCallConfiguration", starts.items[i]});
    return;
  }
}

// A reference into the middle of an exported variable, such as a vtable, splits it into several nodes. This
// chains them, so that the variable leads to everything that any part of it points to.
static void join_pieces(Builder *builder) {
  Addresses nodes = builder->graph->nodes;
  bool *joined = allocate(nodes.count, sizeof *joined);
  EACH_REF(symbol, builder->host->symbols) {
    if (!symbol->defined || symbol->type != STT_OBJECT) continue;
    for (size_t i = rank_of(nodes, symbol->address);
         i && i < nodes.count && !joined[i] && nodes.items[i] - symbol->address < symbol->size; i++) {
      PUSH(builder->edges, (Edge){nodes.items[i - 1], nodes.items[i]});
      joined[i] = true;
    }
  }
}

// Turns the edges into a list of users for each node, by a counting sort. Afterwards the edges hold node
// numbers, and no longer addresses.
static void index_users(Builder *builder) {
  CallGraph *graph = builder->graph;
  graph->first_user = allocate(graph->nodes.count + 2, sizeof(uint32_t));
  graph->users = allocate(builder->edges.count, sizeof(uint32_t));
  EACH_REF(edge, builder->edges) {
    *edge = (Edge){rank_of(graph->nodes, edge->from), rank_of(graph->nodes, edge->to)};
    graph->first_user[edge->to]++;
  }
  for (size_t i = 0; i <= graph->nodes.count; i++) graph->first_user[i + 1] += graph->first_user[i];
  EACH_REF(edge, builder->edges) graph->users[--graph->first_user[edge->to]] = (uint32_t)edge->from;
}

CallGraph *start_call_graph(const HostCode *host) {
  CallGraph *graph = NEW(CallGraph);
  Addresses registering = {0};
  *graph = (CallGraph){.host = host, .entities = find_entities(host, &registering)};
  sort_addresses(&registering);
  EACH(constructor, host->constructors)
    if (!has_address(registering, constructor)) PUSH(graph->initializers, constructor);
  return graph;
}

void finish_call_graph(CallGraph *graph) {
  if (graph->users) return;
  const HostCode *host = graph->host;
  Builder builder = {.graph = graph, .host = host};
  add_symbols(&builder);
  if (builder.stripped) add_launch_helpers(graph);
  add_decoded_functions(&builder);
  add_fixups(&builder);
  if (host->binary) add_pointers(&builder, host->binary);
  PUSH_ALL(graph->nodes, host->starts);
  PUSH_ALL(graph->nodes, host->bounds);
  EACH_REF(area, host->areas)
    if (area->kind != AREA_CODE) PUSH(graph->nodes, area->address);
  EACH_REF(entity, graph->entities) PUSH(graph->nodes, entity->address);
  sort_addresses(&graph->nodes);
  if (host->binary) join_pieces(&builder);
  index_users(&builder);
  release(builder.edges.items);
  if (host->binary) forget_pages(host->binary->elf->bytes);
}

NodeSet node_set(const CallGraph *graph, Addresses members) {
  NodeSet set = {graph, allocate(graph->nodes.count + 1, sizeof(uint32_t))};
  EACH(member, members) set.nodes[rank_of(graph->nodes, member)] = 1;
  return set;
}

NodeSet merged(NodeSet a, NodeSet b) {
  for (size_t node = 0; node <= a.graph->nodes.count; node++)
    if (!a.nodes[node]) a.nodes[node] = b.nodes[node];
  return a;
}

NodeSet complement_of(NodeSet set) {
  NodeSet rest = node_set(set.graph, (Addresses){0});
  for (size_t node = 0; node <= set.graph->nodes.count; node++) rest.nodes[node] = !set.nodes[node];
  return rest;
}

size_t origin_in(NodeSet set, uint64_t member) { return set.nodes[rank_of(set.graph->nodes, member)] - 1; }

bool is_in(NodeSet set, uint64_t address) { return set.nodes[rank_of(set.graph->nodes, address)]; }

Addresses users_of(const CallGraph *graph, uint64_t address) {
  Addresses users = {0};
  size_t node = rank_of(graph->nodes, address);
  for (size_t i = graph->first_user[node]; i < graph->first_user[node + 1]; i++)
    if (graph->users[i]) PUSH(users, graph->nodes.items[graph->users[i] - 1]);
  return users;
}

// `first` and `next` list each node's neighbours.
static NodeSet spread(const CallGraph *graph, Addresses seeds, const uint32_t *first, const uint32_t *next,
                      const NodeSet *barriers) {
  NodeSet set = node_set(graph, (Addresses){0});
  VECTOR(size_t) waiting = {0};
  for (size_t seed = 0; seed < seeds.count; seed++) {
    PUSH(waiting, rank_of(graph->nodes, seeds.items[seed]));
    while (waiting.count) {
      size_t node = waiting.items[--waiting.count];
      if (set.nodes[node] || (barriers && barriers->nodes[node])) continue;
      set.nodes[node] = (uint32_t)seed + 1;
      for (size_t i = first[node]; i < first[node + 1]; i++)
        if (!set.nodes[next[i]]) PUSH(waiting, next[i]);
    }
  }
  return set;
}

NodeSet reaching(const CallGraph *graph, Addresses goals, const NodeSet *barriers) {
  return spread(graph, goals, graph->first_user, graph->users, barriers);
}

NodeSet reached(const CallGraph *graph, Addresses roots, const NodeSet *barriers) {
  size_t count = graph->nodes.count + 1, edges = graph->first_user[count];
  uint32_t *first = allocate(count + 1, sizeof *first), *named = allocate(edges, sizeof *named);
  for (size_t i = 0; i < edges; i++) first[graph->users[i]]++;
  for (size_t node = 0; node < count; node++) first[node + 1] += first[node];
  for (uint32_t node = 0; node < count; node++)
    for (size_t i = graph->first_user[node]; i < graph->first_user[node + 1]; i++)
      named[--first[graph->users[i]]] = node;
  NodeSet set = spread(graph, roots, first, named, barriers);
  release(first);
  release(named);
  return set;
}

Addresses entity_addresses(const CallGraph *graph) {
  return MAP_REF(Addresses, entity, graph->entities, entity->address);
}

NodeSet registering_functions(const CallGraph *graph) {
  return node_set(graph, MAP_REF(Addresses, entity, graph->entities, entity->registered_in));
}

Addresses runtime_functions(const CallGraph *graph) {
  Addresses addresses = MAP_REF(Addresses, call, graph->runtime_calls, call->address);
  sort_addresses(&addresses);
  return addresses;
}

Addresses runtime_addresses(const CallGraph *graph, unsigned traits) {
  Addresses addresses = {0};
  EACH_REF(call, graph->runtime_calls)
    if (traits_of_call(call->name) & traits) PUSH(addresses, call->address);
  return addresses;
}
