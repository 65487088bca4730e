#include "analysis/copying.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/host_references.h"
#include "device/names.h"
#include "format/ptx.h"
#include "host/constants.h"

#define ALL_OF_THEM "*"

// C++ does not promise a string literal one address, so that printf and assert tie nothing.
static bool is_literal(const char *name) {
  return MATCHES_ONE_OF(without_static_prefix(name), "$str*", "__unnamed_*", "__const_*", "__cudart_*");
}

// With __CUDA_ARCH__, each architecture may have code of its own.
static bool has_ptx_for_all(Codes codes) {
  EACH(code, codes) {
    bool has_ptx = false;
    EACH(ptx, codes)
      has_ptx |=
          ptx->kind == CODE_PTX && ptx->packing != PACKED_UNKNOWN && ptx->arch.number == code->arch.number;
    if (!has_ptx) return false;
  }
  return true;
}

Bytes exposed_variables(Module *module) {
  if (module->exposed.size) return module->exposed;
  void *mark = mark_memory();
  Buffer names = {0};
  Table seen = {0};
  put_text(&names, has_ptx_for_all(module->codes) ? "" : ALL_OF_THEM);
  EACH(code, module->codes) {
    if (code->kind != CODE_PTX) continue;
    VariableUses uses = ptx_variable_uses(text_of(unpack_code(module->file, code)), NULL);
    EACH(use, uses) {
      bool is_harmless =
          use->use == ADDRESS_LOADED || (use->use == ADDRESS_PASSED && is_literal(use->variable));
      if (!is_harmless && table_add(&seen, use->variable, NULL)) put_text(&names, use->variable);
    }
  }
  release_since_but(mark, names.data);
  return module->exposed = contents_of(names);
}

static bool is_compilers(const char *name) {
  const char *plain = without_static_prefix(name);
  return is_literal(name) || is_vtable(plain) ||
         MATCHES_ONE_OF(plain, ".nv.*", "_param", "_SREG", "__nv_reservedSMEM*", "__U[DF]T*", "__cuda_*");
}

bool may_have_host_side(const char *variable) {
  return !is_compilers(variable) && !local_static_scope(without_static_prefix(variable));
}

static void exclude_exposed(const GraphModule *nodes, Module *module, bool *copyable) {
  Strings names = texts_in(exposed_variables(module)), local_references = local_host_references(module);
  Table exposed = {0};
  EACH(name, names) table_add(&exposed, *name, NULL);
  bool is_opaque = table_has(&exposed, ALL_OF_THEM) || !lists_host_references(module);
  for (size_t i = 0; i < nodes->symbols.count; i++) {
    const DeviceSymbol *symbol = &nodes->symbols.items[i];
    bool *verdict = &copyable[nodes->nodes[i]->number];
    if (!*verdict || is_vtable(without_static_prefix(symbol->name))) continue;
    if (table_has(&exposed, symbol->name))
      *verdict = false;
    else if (!is_compilers(symbol->name))
      *verdict = !is_opaque && !is_referenced(local_references, symbol->name);
  }
}

// Another file may write to a variable that is external, unless it is const or has no host side.
static bool is_out_of_reach(const DeviceNode *node, Module *module) {
  const DeviceSymbol *symbol = &node->symbol;
  return !may_have_host_side(symbol->name) || !symbol->external ||
         !same(without_static_prefix(symbol->name), symbol->name) || !node->users.count ||
         is_declared_const(module->object, symbol->name);
}

bool *copyable_variables(const DeviceGraph *graph, Modules modules, const Table *host_names) {
  bool *copyable = no_nodes(graph);
  Table references = {0};
  EACH(module, modules) {
    Strings patterns = host_references(*module);
    EACH(pattern, patterns) table_add(&references, *pattern, NULL);
  }
  Strings patterns = keys_of(&references);
  EACH(node, graph->nodes) {
    const DeviceSymbol *symbol = &(*node)->symbol;
    copyable[(*node)->number] = is_device_data(symbol) && !symbol->managed &&
                                !table_has(host_names, symbol->name) &&
                                !(symbol->external && is_referenced(patterns, symbol->name));
  }
  for (size_t m = 0; m < modules.count; m++)
    if (graph->modules.items[m].symbols.count)
      exclude_exposed(&graph->modules.items[m], modules.items[m], copyable);
  EACH(node, graph->nodes)
    if (copyable[(*node)->number])
      copyable[(*node)->number] = is_out_of_reach(*node, modules.items[(*node)->module]);
  return copyable;
}
