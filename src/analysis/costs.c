#include "analysis/costs.h"

#include "device/names.h"

enum { DEEPEST_CALL = 10000 };

// What is known of a function's stack. That does not depend on the kernel, so it is found once.
typedef struct {
  enum { UNSEEN, ON_PATH, MEASURED } state;
  uint64_t depth; // in bytes, with its callees
  uint32_t next;  // one more than the callee that sets that; or 0
  StackCause cause;
} Stack;

// A search from one kernel, nearest first. `from` has one more than the index that led to each.
typedef struct {
  VECTOR(uint32_t) reached;
  uint32_t *from;
} Search;

typedef struct {
  const CubinContents *cubin;
  const Sources *sources;
  Stack *stacks;
  VECTOR(uint32_t) pointed_to;
  Search in_cubin, in_sources;
} Surveyor;

ChainLink link_to_node(const Sources *sources, const DeviceNode *node) {
  if (!node->symbol.defined) return (ChainLink){.name = node->symbol.name};
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a node's module has a name
  SourceName source = sources->names.items[node->module];
  return (ChainLink){node->symbol.name, source.source, source.library};
}

static ChainLink link_to(const Surveyor *surveyor, uint32_t symbol) {
  const char *name = surveyor->cubin->symbols.items[symbol].name;
  const DeviceNode *node = node_named(&surveyor->sources->graph, name);
  return node ? link_to_node(surveyor->sources, node) : (ChainLink){.name = name};
}

static void reach(Search *search, uint32_t index, uint32_t from) {
  if (search->from[index]) return;
  search->from[index] = from + 1;
  PUSH(search->reached, index);
}

static void start_search(Search *search, uint32_t kernel) {
  while (search->reached.count) search->from[search->reached.items[--search->reached.count]] = 0;
  reach(search, kernel, kernel);
}

static Chain chain_to(const Surveyor *surveyor, const Search *search, uint32_t end) {
  Chain backwards = {0}, chain = {0};
  for (uint32_t at = end;; at = search->from[at] - 1) {
    PUSH(backwards, search == &surveyor->in_cubin
                        ? link_to(surveyor, at)
                        : link_to_node(surveyor->sources, surveyor->sources->graph.nodes.items[at]));
    if (search->from[at] - 1 == at) break;
  }
  while (backwards.count) PUSH(chain, backwards.items[--backwards.count]);
  return chain;
}

// The link has raised the kernel's own count to that of its heaviest callee.
static Chain find_registers(Surveyor *surveyor, uint32_t kernel) {
  const Resources *resources = surveyor->cubin->resources;
  Search *search = &surveyor->in_cubin;
  start_search(search, kernel);
  for (size_t i = 0; i < search->reached.count; i++) {
    uint32_t at = search->reached.items[i];
    if (i && resources[at].registers == resources[kernel].registers) return chain_to(surveyor, search, at);
    EACH(callee, resources[at].calls) reach(search, callee, at);
    if (surveyor->cubin->symbols.items[at].calls_indirectly)
      EACH(callee, surveyor->pointed_to) reach(search, callee, at);
  }
  return chain_to(surveyor, search, kernel);
}

static unsigned gravity(StackCause cause) {
  return cause == STACK_RECURSES ? 2 : cause == STACK_CALLS_POINTER;
}

// It recurses to DEEPEST_CALL at most.
static const Stack *measure_stack(const Surveyor *surveyor, uint32_t function, unsigned level) {
  Stack *stack = &surveyor->stacks[function];
  if (stack->state != UNSEEN || level == DEEPEST_CALL) return stack;
  stack->state = ON_PATH;
  if (surveyor->cubin->symbols.items[function].calls_indirectly) stack->cause = STACK_CALLS_POINTER;
  EACH(callee, surveyor->cubin->resources[function].calls) {
    const Stack *below = measure_stack(surveyor, callee, level + 1);
    if (below->state == ON_PATH)
      *stack = (Stack){.state = ON_PATH, .cause = STACK_RECURSES};
    else if (gravity(below->cause) > gravity(stack->cause) || (!stack->cause && below->depth > stack->depth))
      *stack = (Stack){ON_PATH, below->depth, callee + 1, below->cause};
  }
  stack->depth += surveyor->cubin->resources[function].frame;
  stack->state = MEASURED;
  return stack;
}

static void find_stack(const Surveyor *surveyor, uint32_t kernel, KernelCost *cost) {
  StackCause cause = measure_stack(surveyor, kernel, 0)->cause;
  if (cost->figures.stack == UNKNOWN_STACK) cost->stack_cause = cause ? cause : STACK_GROWS;
  for (uint32_t next = kernel + 1; next; next = surveyor->stacks[next - 1].next)
    PUSH(cost->to_stack, link_to(surveyor, next - 1));
}

static void search_sources(Surveyor *surveyor, const DeviceNode *kernel, KernelCost *cost) {
  Search *search = &surveyor->in_sources;
  const DeviceNode *largest[DEVICE_SHARED + 1] = {0};
  start_search(search, (uint32_t)kernel->number);
  for (size_t i = 0; i < search->reached.count; i++) {
    const DeviceNode *node = surveyor->sources->graph.nodes.items[search->reached.items[i]];
    const DeviceSymbol *symbol = &node->symbol;
    if (i && symbol->kind == DEVICE_KERNEL) continue; // a child has figures of its own
    if (symbol->defined && !strchr(symbol->name, '.') && !same(symbol->name, "_param")) {
      if (symbol->kind == DEVICE_CONSTANT) cost->constant_variables += symbol->size;
      if (!largest[symbol->kind] || symbol->size > largest[symbol->kind]->symbol.size)
        largest[symbol->kind] = node;
    }
    EACH(used, node->uses) reach(search, (uint32_t)used->number, (uint32_t)node->number);
  }
  if (largest[DEVICE_SHARED])
    cost->to_shared = chain_to(surveyor, search, (uint32_t)largest[DEVICE_SHARED]->number);
  if (largest[DEVICE_CONSTANT])
    cost->to_constant = chain_to(surveyor, search, (uint32_t)largest[DEVICE_CONSTANT]->number);
}

void add_kernel_costs(KernelCosts *costs, const CubinContents *cubin, Arch arch, const Sources *sources) {
  size_t count = cubin->symbols.count;
  Surveyor surveyor = {.cubin = cubin,
                       .sources = sources,
                       .stacks = allocate(count, sizeof(Stack)),
                       .in_cubin.from = allocate(count, sizeof(uint32_t)),
                       .in_sources.from = allocate(sources->graph.nodes.count, sizeof(uint32_t))};
  for (uint32_t i = 0; i < count; i++)
    if (cubin->symbols.items[i].address_taken && cubin->symbols.items[i].kind == DEVICE_FUNCTION)
      PUSH(surveyor.pointed_to, i);
  for (uint32_t i = 0; i < count; i++) {
    const DeviceSymbol *symbol = &cubin->symbols.items[i];
    if (symbol->kind != DEVICE_KERNEL || !symbol->defined) continue;
    KernelCost cost = {.kernel = link_to(&surveyor, i),
                       .arch = arch,
                       .figures = cubin->resources[i],
                       .to_registers = find_registers(&surveyor, i)};
    find_stack(&surveyor, i, &cost);
    const DeviceNode *node = node_named(&sources->graph, symbol->name);
    if (node) search_sources(&surveyor, node, &cost);
    PUSH(*costs, cost);
  }
}

KernelCosts kernel_costs_in(Units units) {
  Sources sources = {0};
  DeviceSymbols symbols;
  EACH_REF(unit, units) {
    if (unit->kind != UNIT_MODULE || !read_unit_symbols(unit, UINT64_MAX, &symbols)) continue;
    add_to_graph(&sources.graph, symbols, false);
    PUSH(sources.names, (SourceName){.source = unit->object ? unit->file : module_source(unit->id)});
  }
  KernelCosts costs = {0};
  EACH_REF(unit, units)
    EACH_REF(code, unit->codes) {
      if (unit->kind == UNIT_MODULE || !is_readable_cubin(code)) continue;
      CubinContents cubin = read_cubin_contents(unit->file, code);
      add_kernel_costs(&costs, &cubin, code->arch, &sources);
    }
  return costs;
}

bool has_unknown_stack(const CubinContents *cubin) {
  for (size_t i = 0; i < cubin->symbols.count; i++)
    if (cubin->resources[i].stack == UNKNOWN_STACK) return true;
  return false;
}

// ptxas calls a function's __shared__ variable $__NAME__NUMBER.
const char *readable_name(ChainLink link) {
  if (starts_with(link.name, "__cudasep_reserve_"))
    return "room for functions of libraries that are opened late";
  const char *name = without_prefix(link.name, "$__"), *end = strrchr(name, '_');
  if (name != link.name && end && end > name) name = copy_text(name, (size_t)(end - 1 - name));
  const char *readable = readable_device_name(name);
  // The compiler puts what is static into a namespace that is named after the module.
  for (const char *scope; (scope = strstr(readable, "_INTERNAL_")) && strstr(scope, "::");)
    readable = format("%.*s%s", (int)(scope - readable), readable, strstr(scope, "::") + 2);
  return readable;
}

const char *link_text(ChainLink link) {
  const char *name = readable_name(link);
  if (link.library) return format("%s [%s in %s]", name, link.source, link.library);
  return link.source ? format("%s [%s]", name, link.source) : name;
}

const char *chain_text(Chain chain) { return join(MAP_REF(Strings, link, chain, link_text(*link)), " > "); }

const char *stack_cause_text(const KernelCost *cost) {
  static const char *const causes[] = {[STACK_IS_KNOWN] = "",
                                       [STACK_RECURSES] = "is recursive",
                                       [STACK_CALLS_POINTER] = "calls through a pointer, perhaps in a circle",
                                       [STACK_GROWS] = "or a function that it calls uses alloca"};
  return format("%s %s", link_text(LAST(cost->to_stack)), causes[cost->stack_cause]);
}
