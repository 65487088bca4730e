#include "device/graph.h"

#include "device/names.h"

static unsigned strength(const DeviceSymbol *symbol) {
  if (!symbol->defined) return 0;
  return symbol->weak ? 1 : 2;
}

static DeviceNode *node_for(DeviceGraph *graph, Table *scope, const DeviceSymbol *symbol) {
  void **place = table_place(scope, symbol->name);
  DeviceNode *node = *place;
  if (!node) {
    node = NEW(DeviceNode);
    *place = node;
    *node = (DeviceNode){.symbol = *symbol, .number = graph->nodes.count, .module = graph->modules.count};
    PUSH(graph->nodes, node);
  }
  DeviceSymbol before = node->symbol;
  if (strength(symbol) > strength(&before)) {
    node->symbol = *symbol;
    node->module = graph->modules.count;
  }
  node->symbol.address_taken = before.address_taken || symbol->address_taken;
  node->symbol.calls_indirectly = before.calls_indirectly || symbol->calls_indirectly;
  if (before.defined && symbol->defined) node->symbol.read_only = before.read_only && symbol->read_only;
  return node;
}

static void add_edge(DeviceNode *user, DeviceNode *used) {
  if (used->users.count && LAST(used->users) == user) return;
  PUSH(user->uses, used);
  PUSH(used->users, user);
}

void add_to_graph(DeviceGraph *graph, DeviceSymbols symbols, bool whole) {
  GraphModule module = {symbols, allocate(symbols.count, sizeof(DeviceNode *))};
  Table own = {0};
  DeviceNodes variables = {0};
  for (size_t i = 0; i < symbols.count; i++) {
    const DeviceSymbol *symbol = &symbols.items[i];
    bool local = whole || !symbol->external;
    module.nodes[i] = node_for(graph, local ? &own : &graph->externals, symbol);
    if (local) table_add(&graph->locals, symbol->name, module.nodes[i]);
    if (whole && is_state(module.nodes[i])) PUSH(variables, module.nodes[i]);
  }
  for (size_t i = 0; i < symbols.count; i++) {
    EACH(used, symbols.items[i].uses) add_edge(module.nodes[i], module.nodes[used]);
    if (symbols.items[i].kind == DEVICE_KERNEL)
      EACH(variable, variables) add_edge(module.nodes[i], variable);
  }
  PUSH(graph->modules, module);
}

const Module *add_modules_to_graph(DeviceGraph *graph, Modules modules) {
  const Module *unreadable = NULL;
  EACH(module, modules) {
    DeviceSymbols symbols = {0};
    if (!is_device_runtime(module->id) && !read_module_symbols(module, &symbols) && !unreadable)
      unreadable = module;
    add_to_graph(graph, symbols, false);
  }
  return unreadable;
}

DeviceNode *node_named(const DeviceGraph *graph, const char *name) {
  DeviceNode *node = table_get(&graph->externals, name);
  return node ? node : table_get(&graph->locals, name);
}

bool *no_nodes(const DeviceGraph *graph) { return allocate(graph->nodes.count, sizeof(bool)); }

static bool *spread(const DeviceGraph *graph, bool *set, bool to_users) {
  DeviceNodes waiting = FILTER(DeviceNodes, node, graph->nodes, set[node->number]);
  while (waiting.count) {
    const DeviceNode *node = waiting.items[--waiting.count];
    DeviceNodes neighbours = to_users ? node->users : node->uses;
    EACH(next, neighbours) {
      if (!set[next->number]) PUSH(waiting, next);
      set[next->number] = true;
    }
  }
  release(waiting.items);
  return set;
}

bool *with_users(const DeviceGraph *graph, bool *set) { return spread(graph, set, true); }

bool *with_uses(const DeviceGraph *graph, bool *set) { return spread(graph, set, false); }

bool is_state(const DeviceNode *node) { return is_device_data(&node->symbol) && !node->symbol.read_only; }
