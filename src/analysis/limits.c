#include "analysis/limits.h"

#include "device/arch.h"
#include "device/graph.h"
#include "device/host_references.h"
#include "device/names.h"
#include "format/cubin.h"
#include "format/demangle.h"
#include "runtime/joined/set.h"

static bool may_be_launched(const Module *module, const DeviceSymbol *kernel) {
  return !module->object || !lists_host_references(module) ||
         is_launched_by_host(module->object->elf, kernel->name);
}

Unresolveds unresolved_in_use(Modules modules) {
  DeviceGraph graph = {0};
  Unresolveds found = {0};
  if (add_modules_to_graph(&graph, modules)) return found;
  bool *live = no_nodes(&graph);
  EACH(node, graph.nodes) {
    if (node->symbol.kind != DEVICE_KERNEL) continue;
    // The search starts at the kernel's own module, which nearly always launches it.
    for (size_t m = 0; m < modules.count && !live[node->number]; m++)
      live[node->number] = may_be_launched(modules.items[(node->module + m) % modules.count], &node->symbol);
  }
  with_uses(&graph, live);
  EACH(node, graph.nodes) {
    const DeviceSymbol *symbol = &node->symbol;
    if (live[node->number] && !symbol->defined && !symbol->weak && symbol->kind != DEVICE_SHARED &&
        !is_supplied_by_toolkit(symbol->name))
      PUSH(found, (Unresolved){symbol->name, modules.items[node->module]});
  }
  return found;
}

// The form that a link for `target` takes: the newest cubin that suits, or else the newest PTX.
static const Code *code_for(const Module *module, Arch target) {
  const Code *best = NULL;
  EACH_REF(code, module->codes) {
    if ((code->kind != CODE_CUBIN && code->kind != CODE_PTX) || code->packing == PACKED_UNKNOWN ||
        !code_links_for(code, target))
      continue;
    if (!best ||
        (code->kind == best->kind ? code->arch.number > best->arch.number : code->kind == CODE_CUBIN))
      best = code;
  }
  return best;
}

static const char *register_excess_on(Modules modules, Arch target) {
  DeviceGraph graph = {0};
  VECTOR(const Resources *) resources = {0};
  EACH(module, modules) {
    const Code *code = code_for(module, target);
    CubinContents cubin =
        code && code->kind == CODE_CUBIN ? read_cubin_contents(module->file, code) : (CubinContents){0};
    add_to_graph(&graph, cubin.symbols, false);
    PUSH(resources, cubin.resources);
  }
  Resources *of_node = allocate(graph.nodes.count, sizeof *of_node);
  for (size_t m = 0; m < graph.modules.count; m++)
    for (size_t i = 0; i < graph.modules.items[m].symbols.count; i++)
      if (graph.modules.items[m].nodes[i]->module == m)
        of_node[graph.modules.items[m].nodes[i]->number] = resources.items[m][i];
  EACH(kernel, graph.nodes) {
    uint32_t limit = kernel->symbol.kind == DEVICE_KERNEL ? of_node[kernel->number].register_limit : 0;
    DeviceNodes reached = {0};
    Table seen = {0};
    if (limit) PUSH(reached, kernel);
    for (size_t i = 0; i < reached.count; i++) {
      const DeviceNode *node = reached.items[i];
      if (i && of_node[node->number].registers > limit)
        return format(
            "the kernel %s of %s is limited to %u registers on %s, and calls %s of %s, which uses %u",
            demangle(kernel->symbol.name), modules.items[kernel->module]->file, limit,
            code_name(CODE_CUBIN, target), demangle(node->symbol.name), modules.items[node->module]->file,
            of_node[node->number].registers);
      EACH(used, node->uses)
        if (used->symbol.kind == DEVICE_FUNCTION && table_add(&seen, used->symbol.name, NULL))
          PUSH(reached, used);
    }
  }
  return NULL;
}

const char *register_excess(Modules modules) {
  Table tried = {0};
  EACH(module, modules)
    EACH_REF(code, module->codes) {
      if (code->kind != CODE_CUBIN || is_device_runtime(module->id) ||
          !table_add(&tried, code_name(code->kind, code->arch), NULL))
        continue;
      const char *excess = register_excess_on(modules, code->arch);
      if (excess) return excess;
    }
  return NULL;
}

static int largest_first(const void *a, const void *b) {
  const DeviceNode *x = *(DeviceNode *const *)a, *y = *(DeviceNode *const *)b;
  return x->symbol.size != y->symbol.size ? ORDER(y->symbol.size, x->symbol.size)
                                          : ORDER(x->number, y->number);
}

const char *constant_excess(Modules modules) {
  enum { MOST_SHOWN = 5 };
  DeviceGraph graph = {0};
  DeviceNodes constants = {0};
  uint64_t total = 0;
  add_modules_to_graph(&graph, modules);
  EACH(node, graph.nodes) {
    const DeviceSymbol *symbol = &node->symbol;
    if (symbol->kind != DEVICE_CONSTANT || !symbol->defined || is_toolchain_symbol(symbol->name)) continue;
    PUSH(constants, node);
    total += symbol->size;
  }
  if (total <= CONSTANT_BANK_SIZE) return NULL;
  SORT(constants, largest_first);
  Strings largest = {0};
  EACH(node, constants)
    if (largest.count < MOST_SHOWN)
      PUSH(largest, format("%s of %s (%" PRIu64 ")", readable_device_name(node->symbol.name),
                           modules.items[node->module]->file, node->symbol.size));
  return format("%" PRIu64 " bytes of __constant__ variables must share a bank of %d; the largest are %s",
                total, CONSTANT_BANK_SIZE, join(largest, ", "));
}

static unsigned virtual_arch_for(const Module *module, Arch target) {
  const Code *code = is_device_runtime(module->id) ? NULL : code_for(module, target);
  if (!code) return 0;
  if (code->kind == CODE_PTX) return code->arch.number;
  EACH_REF(ptx, module->codes)
    if (ptx->kind == CODE_PTX && ptx->arch.number == code->arch.number) return code->arch.number;
  return read_cubin_contents(module->file, code).virtual_arch;
}

const Module *lowering_module(Modules modules, const Module *sufferer, Arch target, unsigned *lowest) {
  // Unpacking is slow, so only one module is looked at for each list of architectures.
  Table kinds = {0};
  table_add(&kinds, describe_codes(sufferer->codes), NULL);
  const Module *culprit = NULL;
  *lowest = virtual_arch_for(sufferer, target);
  EACH(module, modules) {
    unsigned number =
        table_add(&kinds, describe_codes(module->codes), NULL) ? virtual_arch_for(module, target) : 0;
    if (!number || number >= *lowest) continue;
    culprit = module;
    *lowest = number;
  }
  return culprit;
}

static bool keeps_setmaxnreg(const Module *module, const Code *code) {
  CubinContents cubin = read_cubin_contents(module->file, code);
  for (size_t i = 0; i < cubin.symbols.count; i++)
    if (cubin.resources[i].moves_registers) return true;
  return false;
}

bool has_lost_setmaxnreg(const Module *module) {
  bool has_lost = false;
  EACH_REF(ptx, module->codes) {
    const Code *cubin = ptx->kind == CODE_PTX && ptx->arch.suffix ? code_for(module, ptx->arch) : NULL;
    if (!cubin || cubin->kind != CODE_CUBIN) continue;
    char *text = unpack_text(module->file, ptx);
    has_lost |= strstr(text, "setmaxnreg.") && !keeps_setmaxnreg(module, cubin);
    release(text);
  }
  return has_lost;
}
