#include "analysis/copying.h"

#include "device/host_references.h"
#include "device/names.h"
#include "format/ptx.h"
#include "host/constants.h"

#define ALL_OF_THEM "*"

// A string literal or a compiler's constant. C++ does not promise that it has one address, so passing it on,
// as printf and assert do, does not keep it from being copied.
static bool is_literal(const char *name) {
  return MATCHES_ONE_OF(without_static_prefix(name), "$str*", "__unnamed_*", "__const_*", "__cudart_*");
}

// Code may differ between architectures, by __CUDA_ARCH__, so the PTX of one proves nothing about another.
static bool has_ptx_for_all(Codes codes) {
  Codes readable = FILTER_REF(Codes, code, codes, code->kind == CODE_PTX && code->packing != PACKED_UNKNOWN);
  return ALL_REF(code, codes, ANY_REF(ptx, readable, ptx->arch.number == code->arch.number));
}

Bytes exposed_variables(const Module *module) {
  if (module->exposed.size) return module->exposed;
  Buffer names = {0};
  Table seen = {0};
  put_text(&names, has_ptx_for_all(module->codes) ? "" : ALL_OF_THEM);
  EACH_REF(code, module->codes) {
    if (code->kind != CODE_PTX) continue;
    char *text = unpack_text(module->file, code);
    VariableUses uses = ptx_variable_uses(text, NULL);
    release(text);
    EACH_REF(use, uses) {
      bool is_harmless =
          use->use == ADDRESS_LOADED || (use->use == ADDRESS_PASSED && is_literal(use->variable));
      if (!is_harmless && table_add(&seen, use->variable, NULL)) put_text(&names, use->variable);
    }
  }
  REMEMBERED(Bytes, module->exposed) = contents_of(names);
  return module->exposed;
}

static bool is_compilers(const char *name) {
  const char *plain = without_static_prefix(name);
  return is_literal(name) || is_vtable(plain) ||
         MATCHES_ONE_OF(plain, ".nv.*", "_param", "_SREG", "__nv_reservedSMEM*", "__U[DF]T*", "__cuda_*");
}

bool may_have_host_side(const char *variable) {
  return !is_compilers(variable) && !local_static_scope(without_static_prefix(variable));
}

static void exclude_exposed(const GraphModule *nodes, const Module *module, bool *copyable) {
  Strings local_references = local_variable_references(module);
  Table exposed = set_of_keys(texts_in(exposed_variables(module)));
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

static const Symbol *shadow_in(const Object *object, const char *name) {
  return FIND_REF(symbol, object->symbols,
                  symbol->type != STT_FUNC && symbol->bind != STB_LOCAL && same(symbol->name, name));
}

static bool is_in_registration(const Object *object, size_t section, uint64_t offset) {
  return ANY_REF(symbol, object->symbols,
                 symbol->section == section && offset - symbol->value < symbol->size &&
                     strstr(symbol->name, "__nv_cudaEntityRegisterCallback"));
}

// Whether the host code really refers to the variable's shadow, other than to register it. The compiler's
// list of host references is not enough: it includes uses in inline functions that are never emitted, as in
// cuRAND's headers.
static bool uses_shadow(const Object *object, const char *name) {
  const Symbol *shadow = shadow_in(object, name);
  if (!shadow || is_shared_library(object)) return shadow;
  const ElfFile *file = object->elf;
  EACH_REF(table, file->sections) {
    size_t section = table->header.sh_info;
    if (section >= file->sections.count || !(file->sections.items[section].header.sh_flags & SHF_ALLOC))
      continue;
    for (size_t i = 0; i < relocation_count(table); i++) {
      Relocation use = relocation_at(table, i);
      if (use.symbol == INDEX_IN(object->symbols, shadow) && !is_in_registration(object, section, use.offset))
        return true;
    }
  }
  return false;
}

static bool is_named_by_a_module(Modules modules, const DeviceSymbol *variable) {
  return ANY(module, modules,
             is_referenced(host_references(module), variable->name) &&
                 (!variable->weak || module->object->opaque || uses_shadow(module->object, variable->name)));
}

// Whether no other file can write the variable. One could through an exported shadow, unless the variable is
// const.
static bool is_out_of_reach(const DeviceNode *node, const Module *module) {
  const DeviceSymbol *symbol = &node->symbol;
  if (!may_have_host_side(symbol->name) || !symbol->external || !node->users.count ||
      !same(without_static_prefix(symbol->name), symbol->name))
    return true;
  const Symbol *shadow = symbol->weak ? shadow_in(module->object, symbol->name) : NULL;
  return (shadow && shadow->visibility == STV_HIDDEN) || is_declared_const(module->object, symbol->name);
}

bool *copyable_variables(const DeviceGraph *graph, Modules modules, const Table *host_names) {
  bool *copyable = no_nodes(graph);
  Strings patterns = all_host_references(modules);
  EACH(node, graph->nodes) {
    const DeviceSymbol *symbol = &node->symbol;
    if (!is_device_data(symbol) || symbol->managed || table_has(host_names, symbol->name)) continue;
    bool host_names_it =
        symbol->external && is_referenced(patterns, symbol->name) && is_named_by_a_module(modules, symbol);
    copyable[node->number] = !host_names_it;
  }
  for (size_t m = 0; m < modules.count; m++)
    if (graph->modules.items[m].symbols.count)
      exclude_exposed(&graph->modules.items[m], modules.items[m], copyable);
  EACH(node, graph->nodes)
    if (copyable[node->number]) copyable[node->number] = is_out_of_reach(node, modules.items[node->module]);
  return copyable;
}
