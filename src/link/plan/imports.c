#include "link/plan/imports.h"

#include "base/text.h"
#include "device/graph.h"
#include "device/names.h"
#include "format/demangle.h"
#include "host/constants.h"

#define CURE                                                                                                 \
  "build both with CUDASEP_ROLE=joined, make them one group, or add that object to this link for a copy of " \
  "its own"

static bool is_copy(const Plan *plan, const DeviceNode *node) {
  return table_has(&plan->copied, plan->modules.items[node->module]->id);
}

// Each module that has an inline function has its statics, and any of them may write to one.
static bool is_written_in_library(Object *library, const DeviceNode *variable) {
  if (!variable->symbol.external || !is_device_data(&variable->symbol) || !is_shared_library(library))
    return false;
  Modules modules = embedded_modules(library);
  EACH(module, modules) {
    DeviceSymbols symbols = {0};
    if (is_device_runtime((*module)->id)) continue;
    if (!read_module_symbols(*module, &symbols) && !is_fixed_device_data(variable->symbol.name)) return true;
    EACH(symbol, symbols)
      if (symbol->defined && !symbol->read_only && same(symbol->name, variable->symbol.name)) return true;
  }
  return false;
}

static bool may_change(const Plan *plan, Object *library, const DeviceNode *node) {
  return (is_state(node) || is_written_in_library(library, node)) &&
         !is_declared_const(plan->modules.items[node->module]->object, node->symbol.name);
}

static void refuse_what_it_reaches(const Plan *plan, const DeviceGraph *graph, const DeviceNode *import) {
  const Module *module = plan->modules.items[import->module];
  const char *name = demangle(import->symbol.name), *library = module->object->name;
  bool *reached = no_nodes(graph);
  reached[import->number] = true;
  with_uses(graph, reached);
  EACH(each, graph->nodes) {
    const DeviceNode *node = *each;
    if (!reached[node->number]) continue;
    if (may_change(plan, module->object, node))
      fail("this link's device code needs %s, which is in %s. A copy of that code would not share the device "
           "variable %s with the library; " CURE,
           name, library, demangle(without_static_prefix(node->symbol.name)));
    if (node->symbol.calls_indirectly)
      fail("this link's device code needs %s, which is in %s. It makes an indirect call (in %s), and a "
           "pointer to a device function holds in one image only; " CURE,
           name, library, demangle(node->symbol.name));
  }
}

void refuse_stateful_copies(const Plan *plan) {
  if (!plan->copied.entries.count) return;
  DeviceGraph graph = {0};
  bool readable = true;
  EACH(module, plan->modules) {
    DeviceSymbols symbols;
    readable &= read_module_symbols(*module, &symbols);
    if (!symbols.count && table_has(&plan->copied, (*module)->id) && !(*module)->summary.size)
      fail("this link's device code needs the module of %s, which is in %s, and its code cannot be read to "
           "see whether a copy is safe; " CURE,
           module_source((*module)->id), (*module)->object->name);
    add_to_graph(&graph, symbols, false);
  }
  EACH(node, graph.nodes) {
    if (!(*node)->symbol.defined || !is_copy(plan, *node)) continue;
    bool imported = !readable && (*node)->symbol.external;
    EACH(user, (*node)->users) imported |= !is_copy(plan, *user);
    if (imported) refuse_what_it_reaches(plan, &graph, *node);
  }
}
