#include "policy/ownership.h"

#include "device/summary.h"
#include "format/demangle.h"

// Images are skipped: their code is that of the modules, which are added themselves.
static void add_unit(Ownership *ownership, const Unit *unit, uint64_t limit) {
  DeviceSymbols symbols;
  if (unit->kind == UNIT_IMAGE || is_device_runtime(unit->id) || !read_unit_symbols(unit, limit, &symbols))
    return;
  bool whole = unit->kind == UNIT_WHOLE;
  // Without -dc the compiler gives a template's instance the linkage of any other kernel.
  EACH_REF(symbol, symbols)
    if (whole && symbol->kind == DEVICE_KERNEL && symbol->external) symbol->weak = is_template(symbol->name);
  add_to_graph(&ownership->graph, symbols, whole);
  PUSH(ownership->units, *unit);
}

static bool is_strong_function(const DeviceSymbol *symbol) {
  if (symbol->kind != DEVICE_FUNCTION || !symbol->external || symbol->weak) return false;
  return symbol->defined ? !is_toolchain_symbol(symbol->name) : !is_supplied_by_toolkit(symbol->name);
}

// The nodes that are own by their definition: strong kernels, variables and functions. A weak kernel is too
// if its module defines a strong function, which may have been inlined into it. That is only a suspicion, so
// it does not apply to a kernel that uses a variable: a copy for each library would split that state.
static bool *defined_as_own(const DeviceGraph *graph, const bool *stateful) {
  bool *own = no_nodes(graph);
  EACH_REF(module, graph->modules) {
    bool has_strong_function =
        ANY_REF(symbol, module->symbols, symbol->defined && is_strong_function(symbol));
    for (size_t i = 0; i < module->symbols.count; i++) {
      const DeviceSymbol *symbol = &module->symbols.items[i];
      const DeviceNode *node = module->nodes[i];
      if (symbol->kind == DEVICE_KERNEL)
        own[node->number] |= !symbol->weak || (has_strong_function && !stateful[node->number]);
      else
        own[node->number] |= is_state(node) ? !node->symbol.weak : is_strong_function(&node->symbol);
    }
  }
  return own;
}

// One round of spreading: a kernel that reaches something own becomes own, and so does a kernel or variable
// that an own kernel reaches. Functions do not, or one common inline function would make all of its callers
// own. Returns whether anything changed.
static bool spread_once(const DeviceGraph *graph, bool *own) {
  bool *reaching_own = no_nodes(graph), *under_own = no_nodes(graph), changed = false;
  EACH(node, graph->nodes) {
    size_t n = node->number;
    reaching_own[n] = own[n];
    under_own[n] = own[n] && node->symbol.kind == DEVICE_KERNEL;
  }
  with_users(graph, reaching_own);
  with_uses(graph, under_own);
  EACH(node, graph->nodes) {
    size_t n = node->number;
    bool is_kernel = node->symbol.kind == DEVICE_KERNEL;
    bool becomes_own = is_kernel ? reaching_own[n] || under_own[n] : is_state(node) && under_own[n];
    if (own[n] || !becomes_own) continue;
    own[n] = true;
    changed = true;
  }
  return changed;
}

Ownership *ownership_of_units(Units units, Entities entities, uint64_t limit) {
  Ownership *ownership = NEW(Ownership);
  EACH_REF(unit, units) add_unit(ownership, unit, limit);
  ownership->writers = allocate(ownership->units.count, sizeof(ModuleWriters));
  const DeviceGraph *graph = &ownership->graph;
  EACH_REF(entity, entities) {
    DeviceNode *node = entity->constant ? node_named(graph, entity->name) : NULL;
    if (node) node->symbol.read_only = true;
  }
  bool *stateful = no_nodes(graph);
  EACH(node, graph->nodes) stateful[node->number] = is_state(node);
  bool *own = defined_as_own(graph, with_users(graph, stateful));
  while (spread_once(graph, own)) {
  }
  bool has_modules = ANY_REF(unit, units, unit->kind == UNIT_MODULE && !is_device_runtime(unit->id));

  ownership->traits = allocate(entities.count, sizeof(EntityTraits));
  bool has_variables =
      ANY_REF(entity, entities, !entity->kernel && !entity->constant && !is_fixed_device_data(entity->name));
  for (size_t i = 0; i < entities.count; i++) {
    const Entity *entity = &entities.items[i];
    const DeviceNode *node = node_named(graph, entity->name);
    bool fixed = !entity->kernel && (entity->constant || is_fixed_device_data(entity->name));
    if (!node) { // its code cannot be read, so the worst is assumed
      ownership->traits[i] = (EntityTraits){.own = !fixed,
                                            .stateful = !fixed && has_variables,
                                            .may_differ = entity->kernel,
                                            .relocatable = has_modules};
      continue;
    }
    bool is_own = own[node->number] || (entity->constant && node->symbol.external && !node->symbol.weak);
    ownership->traits[i] =
        (EntityTraits){.own = is_own,
                       .stateful = stateful[node->number],
                       .may_differ = is_own && entity->kernel && node->symbol.weak,
                       .relocatable = ownership->units.items[node->module].kind == UNIT_MODULE,
                       .node = node};
  }
  return ownership;
}

// Finds the functions of one module that write the variable; false if it has no PTX to tell. Reading the PTX
// once for each of thousands of variables would take minutes, so a module with many is read once for all.
static bool writers_in_module(const Ownership *ownership, size_t module, const char *variable,
                              Strings *writers) {
  enum { MANY_VARIABLES = 64 };
  const Unit *unit = &ownership->units.items[module];
  ModuleWriters *known = &ownership->writers[module];
  if (!known->was_looked_at) {
    size_t variables = 0;
    EACH_REF(symbol, ownership->graph.modules.items[module].symbols) variables += is_device_data(symbol);
    known->has_all =
        variables > MANY_VARIABLES && find_all_writers(unit->file, unit->codes, &known->by_variable);
    known->was_looked_at = true;
  }
  if (!known->has_all) return find_writers(unit->file, unit->codes, variable, writers);
  *writers = *TABLE_ITEM(&known->by_variable, variable, Strings);
  return true;
}

Writing writing_by_kernels(const Ownership *ownership, const DeviceNode *variable, const bool *live,
                           bool only_live) {
  Writing writing = NOT_WRITTEN;
  if (!variable->users.count) return writing;
  bool *asked = allocate(ownership->units.count, sizeof *asked);
  EACH(user, variable->users) {
    size_t module = user->module;
    if (variable->symbol.kind == DEVICE_CONSTANT || !live[user->number] || asked[module]) continue;
    asked[module] = true;
    Strings writers = {0};
    if (!writers_in_module(ownership, module, variable->symbol.name, &writers)) writing = PERHAPS_WRITTEN;
    EACH(writer, writers) {
      const DeviceNode *node = only_live ? node_named(&ownership->graph, writer) : NULL;
      if (!node || live[node->number]) return WRITTEN;
    }
  }
  return writing;
}
