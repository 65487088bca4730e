// A link may take a copy of device code that lies in a shared library. If that code reaches a variable, the
// copy must use the library's own, by its address (runtime/bound/bound_code.h).
#include "link/plan/planner.h"

#include "device/graph.h"
#include "device/names.h"
#include "device/summary.h"
#include "format/demangle.h"
#include "host/constants.h"
#include "link/plan/architectures.h"
#include "stored/manifest.h"

#define CURE                                                                                                 \
  "build both with CUDASEP_ROLE=joined, make them one group, or add that object to this link for a copy of " \
  "its own"

static bool is_copy(const Plan *plan, const DeviceNode *node) {
  return table_has(&plan->copied, plan->modules.items[node->module]->id);
}

// Each module that has an inline function has its statics, and any of them may write to one.
static bool is_written_in_library(const Object *library, const DeviceNode *variable) {
  if (!variable->symbol.external || !is_device_data(&variable->symbol) || !is_shared_library(library))
    return false;
  EACH(module, embedded_modules(library)) {
    DeviceSymbols symbols = {0};
    if (is_device_runtime(module->id)) continue;
    if (!read_module_symbols(module, &symbols) && !is_fixed_device_data(variable->symbol.name)) return true;
    EACH_REF(symbol, symbols)
      if (symbol->defined && !symbol->read_only && same(symbol->name, variable->symbol.name)) return true;
  }
  return false;
}

static bool may_change(const Plan *plan, const Object *library, const DeviceNode *node) {
  return (is_state(node) || is_written_in_library(library, node)) &&
         !is_declared_const(plan->modules.items[node->module]->object, node->symbol.name);
}

// Optimized with -dlto, a library's kernels have a constant in place of a variable that none of them writes.
static bool has_become_constant(const Object *library, const char *variable) {
  Modules modules = embedded_modules(library);
  if (!has_lto_code(modules)) return false;
  DeviceSymbols linked = {0};
  read_code_symbols(library->name, read_fatbin(library->name, section_bytes(library->elf, IMAGE_SECTION)),
                    ONE_FORM, &linked);
  DeviceGraph graph = {0};
  add_modules_to_graph(&graph, modules);
  bool *used = no_nodes(&graph);
  EACH_REF(symbol, linked) {
    const DeviceNode *node = node_named(&graph, symbol->name);
    if (same(symbol->name, variable)) return false;
    if (node && symbol->kind == DEVICE_KERNEL) used[node->number] = true;
  }
  const DeviceNode *node = node_named(&graph, variable);
  return node && with_uses(&graph, used)[node->number];
}

// Machine code reads a constant from its own image's bank. Only PTX can be made to read the library's.
static bool reads_constant_without_ptx(const Plan *plan, const DeviceNode *variable) {
  return variable->symbol.kind == DEVICE_CONSTANT &&
         ANY(user, variable->users, !has_form(plan->modules.items[user->module]->codes, CODE_PTX));
}

// Why the copy cannot use the library's variable, or NULL.
static const char *obstacle_to_sharing(Plan *plan, const Object *library, const DeviceNode *variable) {
  if (!is_shared_library(library)) return "That is no shared library";
  if (!plan->request.can_bind_variables || !imports_symbol(library, "__cudaRegisterFatBinary"))
    return "For that, both need the shared CUDA runtime (-cudart shared)";
  const JoinedFile *member = member_record_of(library->elf);
  if (member ? !member->has_details : !has_record(library->elf, OFFER_RECORD))
    return "For that, the library must be linked by this release of cudasep";
  if (reads_constant_without_ptx(plan, variable))
    return "For that, the code that reads it must be compiled with PTX (-gencode "
           "arch=compute_NN,code=compute_NN)";
  if (!member && has_become_constant(library, variable->symbol.name))
    return "With -dlto, the library's link has made a constant of it; link the library with "
           "--cudasep-linkable, which "
           "keeps every variable";
  if (!member)
    return variable->symbol.managed ? "It is managed, so only a joined library can offer it" : NULL;
  const Settings *settings = plan->request.settings;
  const char *group = joins(settings) ? settings->group : plan->import_group;
  plan->import_group = member->group;
  return group && !same(group, member->group) ? "That library is in another group" : NULL;
}

static void judge_what_it_reaches(Plan *plan, const DeviceGraph *graph, const DeviceNode *import) {
  const Module *module = plan->modules.items[import->module];
  const char *name = demangle(import->symbol.name), *library = module->object->name;
  bool *reached = no_nodes(graph);
  reached[import->number] = true;
  with_uses(graph, reached);
  EACH(node, graph->nodes) {
    if (!reached[node->number]) continue;
    // The copy may call back into this link's own code.
    bool is_own = node->symbol.defined && !is_copy(plan, node) && !node->symbol.weak;
    const Object *holder = is_copy(plan, node) ? plan->modules.items[node->module]->object : module->object;
    bool has_state = !is_own && may_change(plan, module->object, node);
    const char *obstacle = has_state ? obstacle_to_sharing(plan, holder, node) : NULL;
    plan->imports_state |= has_state;
    if (obstacle)
      fail("this link's device code needs %s, which is in %s. A copy of that code would not share the device "
           "variable %s with the library. %s; or " CURE,
           name, library, readable_device_name(node->symbol.name), obstacle);
    if (node->symbol.calls_indirectly)
      fail("this link's device code needs %s, which is in %s. It makes an indirect call (in %s), and a "
           "pointer to a device function holds in one image only; " CURE,
           name, library, demangle(node->symbol.name));
  }
}

void judge_copies(Plan *plan) {
  if (!plan->copied.entries.count) return;
  DeviceGraph graph = {0};
  bool readable = true;
  EACH(module, plan->modules) {
    DeviceSymbols symbols;
    readable &= read_module_symbols(module, &symbols);
    if (!symbols.count && table_has(&plan->copied, module->id) && !module->summary.size)
      fail("this link's device code needs the module of %s, which is in %s, and its code cannot be read to "
           "see whether a copy is safe; " CURE,
           module_source(module->id), module->object->name);
    add_to_graph(&graph, symbols, false);
  }
  EACH(node, graph.nodes) {
    if (!node->symbol.defined || !is_copy(plan, node)) continue;
    bool imported = !readable && node->symbol.external;
    EACH(user, node->users) imported |= !is_copy(plan, user);
    if (imported) judge_what_it_reaches(plan, &graph, node);
  }
}
