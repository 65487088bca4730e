#include "audit/code/call_graph.h"

#include "audit/code/addresses.h"
#include "audit/code/pages.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"

enum { SWEEP_SIZE = 4 << 20, LAUNCH_HELPERS = 3 };

typedef struct {
  uint64_t from, to;
} Edge;

typedef struct {
  CallGraph *graph;
  const Binary *binary;
  VECTOR(Edge) edges;
  Addresses allocators; // a replaced operator new may use the device, and yet its callers do not
  bool stripped;
} Builder;

static void add_edge(Builder *builder, uint64_t from, uint64_t to) {
  const Symbol *import = symbol_with_made_up_address(builder->binary, to);
  const Section *section = import ? NULL : section_at(builder->binary, to);
  uint64_t flags = section ? section->header.sh_flags : 0;
  if (flags & (SHF_WRITE | SHF_EXECINSTR) ? has_address(builder->allocators, to)
                                          : !import || !is_runtime_call(import->name))
    return;
  PUSH(builder->edges, (Edge){from, to});
  if (flags & SHF_WRITE) PUSH(builder->graph->nodes, to);
}

static void add_function(Builder *builder, uint64_t function) {
  Trace trace = start_trace(builder->graph->host, function);
  uint64_t size = trace.rest.size, previous = 0;
  for (Step step; take_step(&trace, &step);) {
    if (!step.named || step.named - function < size || step.named == previous) continue;
    add_edge(builder, function, previous = step.named);
    // The static runtime's entry points give their own names to profilers.
    const char *text =
        builder->stripped && step.flow == FLOW_NEXT ? identifier_at(builder->binary, step.named) : NULL;
    if (text && is_runtime_call(text)) PUSH(builder->graph->runtime_calls, (RuntimeCall){text, function});
  }
}

static void add_symbols(Builder *builder) {
  CallGraph *graph = builder->graph;
  Symbols all = read_symbols(builder->binary->elf, SHT_SYMTAB);
  EACH(symbol, all)
    if (symbol->defined && symbol->type == STT_FUNC && is_runtime_call(symbol->name))
      PUSH(graph->runtime_calls, (RuntimeCall){symbol->name, symbol->value});
  builder->stripped = !graph->runtime_calls.count;
  for (size_t i = 1; i < builder->binary->symbols.count; i++) {
    const Symbol *symbol = &builder->binary->symbols.items[i];
    uint64_t address = address_of_symbol(builder->binary, i);
    PUSH(graph->nodes, address);
    if (symbol->type == STT_OBJECT) PUSH(graph->nodes, address + symbol->size);
    if (is_allocator(symbol->name)) PUSH(builder->allocators, address);
    if (symbol->defined || !is_runtime_call(symbol->name)) continue;
    PUSH(graph->runtime_calls, (RuntimeCall){symbol->name, address});
    builder->stripped = false; // no static runtime to look for
  }
  sort_addresses(&builder->allocators);
}

// The functions behind <<<>>> give no names, but they follow the one that registers kernels.
static void add_launch_helpers(CallGraph *graph) {
  Addresses starts = graph->host->starts;
  EACH(entity, graph->entities) {
    if (!entity->kernel || !has_address(starts, entity->registered_by)) continue;
    size_t next = rank_of(starts, entity->registered_by);
    for (size_t i = next; i < starts.count && i < next + LAUNCH_HELPERS; i++)
      PUSH(graph->runtime_calls, (RuntimeCall){"__cudaPushCallConfiguration", starts.items[i]});
    return;
  }
}

// An exported variable, such as a vtable, leads to all that its parts lead to.
static void join_parts(Builder *builder) {
  Addresses nodes = builder->graph->nodes;
  bool *joined = allocate(nodes.count, sizeof *joined);
  EACH(symbol, builder->binary->symbols) {
    if (!symbol->defined || symbol->type != STT_OBJECT) continue;
    for (size_t i = rank_of(nodes, symbol->value);
         i && i < nodes.count && !joined[i] && nodes.items[i] - symbol->value < symbol->size; i++) {
      PUSH(builder->edges, (Edge){nodes.items[i - 1], nodes.items[i]});
      joined[i] = true;
    }
  }
}

static void index_users(Builder *builder) {
  CallGraph *graph = builder->graph;
  graph->first_user = allocate(graph->nodes.count + 2, sizeof(uint32_t));
  graph->users = allocate(builder->edges.count, sizeof(uint32_t));
  EACH(edge, builder->edges) {
    *edge = (Edge){rank_of(graph->nodes, edge->from), rank_of(graph->nodes, edge->to)};
    graph->first_user[edge->to]++;
  }
  for (size_t i = 0; i <= graph->nodes.count; i++) graph->first_user[i + 1] += graph->first_user[i];
  EACH(edge, builder->edges) graph->users[--graph->first_user[edge->to]] = (uint32_t)edge->from;
}

CallGraph *build_call_graph(const HostCode *host, Entities entities) {
  const Binary *binary = host->binary;
  CallGraph *graph = NEW(CallGraph);
  *graph = (CallGraph){.host = host, .entities = entities};
  Builder builder = {.graph = graph, .binary = binary};
  add_symbols(&builder);
  if (builder.stripped) add_launch_helpers(graph);
  uint64_t swept = 0;
  EACH(start, graph->host->starts) {
    PUSH(graph->nodes, *start);
    add_function(&builder, *start);
    if (*start - swept > SWEEP_SIZE) forget_pages(binary->elf->bytes), swept = *start;
  }
  EACH(section, binary->elf->sections) PUSH(graph->nodes, section->header.sh_addr);
  EACH(entity, graph->entities) PUSH(graph->nodes, entity->address);
  EACH(relocation, binary->relocations) {
    const Section *section = section_at(binary, relocation->offset);
    if (section && !starts_with(section->name, ".got"))
      add_edge(&builder, relocation->offset, relocation_target(binary, relocation));
  }
  sort_addresses(&graph->nodes);
  join_parts(&builder);
  index_users(&builder);
  forget_pages(binary->elf->bytes);
  return graph;
}

Reaching reaching(const CallGraph *graph, Addresses goals) {
  Reaching set = {graph, allocate(graph->nodes.count + 1, sizeof(bool))};
  VECTOR(size_t) waiting = {0};
  EACH(goal, goals) PUSH(waiting, rank_of(graph->nodes, *goal));
  while (waiting.count) {
    size_t node = waiting.items[--waiting.count];
    if (set.nodes[node]) continue;
    set.nodes[node] = true;
    for (size_t i = graph->first_user[node]; i < graph->first_user[node + 1]; i++)
      PUSH(waiting, graph->users[i]);
  }
  return set;
}

bool reaches(Reaching set, uint64_t address) { return set.nodes[rank_of(set.graph->nodes, address)]; }

Addresses entity_addresses(const CallGraph *graph) {
  Addresses addresses = {0};
  EACH(entity, graph->entities) PUSH(addresses, entity->address);
  return addresses;
}

Addresses runtime_addresses(const CallGraph *graph, const char *const *patterns) {
  Addresses addresses = {0};
  EACH(call, graph->runtime_calls)
    if (matches_listed(call->name, patterns)) PUSH(addresses, call->address);
  return addresses;
}
