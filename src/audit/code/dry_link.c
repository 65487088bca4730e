#include "audit/code/dry_link.h"

#include "device/arch.h"
#include "device/names.h"
#include "format/ptx.h"

enum { DEEPEST_CALL = 10000 };
// From this architecture on, nvlink reserves so many bytes in each kernel that uses shared memory.
enum { FIRST_ARCH_THAT_RESERVES = 90, RESERVED_SHARED_MEMORY = 1024 };

// Machine code for `arch` is best, and then any other form that nvlink would take. Code for another
// architecture still shows the calls.
static unsigned fitness(const Code *code, Arch arch) {
  if (code->packing == PACKED_UNKNOWN || (code->kind != CODE_CUBIN && code->kind != CODE_PTX)) return 0;
  if (!code_links_for(code, arch)) return 1;
  if (code->kind == CODE_PTX) return 2;
  return same_arch(code->arch, arch) ? 4 : 3;
}

static const Code *best_code(const Unit *module, Arch arch) {
  const Code *best = NULL;
  EACH_REF(code, module->codes)
    if (fitness(code, arch) > (best ? fitness(best, arch) : 0)) best = code;
  return best;
}

// PTX shows the calls. It has no figures, since the assembler chooses the registers.
static CubinContents read_ptx_contents(const char *file, const Code *code) {
  char *text = unpack_text(file, code);
  CubinContents contents = {.symbols = read_ptx_symbols(text)};
  Table calls = read_ptx_calls(text), by_name = {0};
  release(text);
  contents.resources = allocate(contents.symbols.count, sizeof(Resources));
  EACH_REF(symbol, contents.symbols) table_add(&by_name, symbol->name, symbol);
  EACH_REF(caller, contents.symbols) {
    const Strings *callees = table_get(&calls, caller->name);
    if (!callees) continue;
    Resources *resources = &contents.resources[INDEX_IN(contents.symbols, caller)];
    EACH(name, *callees) {
      const DeviceSymbol *callee = table_get(&by_name, name);
      PUSH(resources->calls, (uint32_t)INDEX_IN(contents.symbols, callee));
    }
  }
  return contents;
}

static CubinContents read_contents(const Unit *module, const Code *code) {
  if (!code) return (CubinContents){0};
  if (code->kind == CODE_PTX) return read_ptx_contents(module->file, code);
  return read_cubin_contents(module->file, code);
}

// Takes the figures and calls of those definitions of a module that the link has chosen.
static void take_definitions(DryLink *link, size_t number, const CubinContents *contents, bool has_figures) {
  const GraphModule *module = &link->sources.graph.modules.items[number];
  for (size_t i = 0; i < contents->symbols.count; i++) {
    const DeviceNode *node = module->nodes[i];
    if (node->module != number || !contents->symbols.items[i].defined) continue;
    Resources *resources = &link->code.resources[node->number];
    *resources = contents->resources[i];
    EACH(callee, resources->calls) *PLACE(callee) = (uint32_t)module->nodes[callee]->number;
    link->has_figures[node->number] = has_figures;
  }
}

DryLink link_dry(NamedModules modules, Arch arch) {
  DryLink link = {.arch = arch};
  DeviceGraph *graph = &link.sources.graph;
  CubinContents *contents = allocate(modules.count, sizeof *contents);
  bool *is_machine_code = allocate(modules.count, sizeof *is_machine_code);
  for (size_t i = 0; i < modules.count; i++) {
    const Code *code = best_code(modules.items[i].module, arch);
    contents[i] = read_contents(modules.items[i].module, code);
    is_machine_code[i] = code && code->kind == CODE_CUBIN && code_links_for(code, arch);
    add_to_graph(graph, contents[i].symbols, false);
    PUSH(link.sources.names, modules.items[i].name);
  }
  link.code.symbols = MAP(DeviceSymbols, node, graph->nodes, node->symbol);
  link.code.resources = allocate(graph->nodes.count, sizeof(Resources));
  link.has_figures = no_nodes(graph);
  for (size_t i = 0; i < modules.count; i++) take_definitions(&link, i, &contents[i], is_machine_code[i]);
  return link;
}

Indices call_tree(const CubinContents *code, uint32_t start) {
  Indices tree = {0};
  bool *seen = allocate(code->symbols.count, sizeof *seen);
  PUSH(tree, start);
  seen[start] = true;
  for (size_t i = 0; i < tree.count; i++)
    EACH(callee, code->resources[tree.items[i]].calls) {
      if (!seen[callee]) PUSH(tree, callee);
      seen[callee] = true;
    }
  release(seen);
  return tree;
}

// The bytes of stack that a function needs, with its callees. `measured` marks those whose `stack` is set. It
// is UNKNOWN_STACK while a function's callees are being measured, which is what a recursive call then finds.
static uint32_t measure_stack(CubinContents *code, bool *measured, uint32_t function, unsigned level) {
  Resources *resources = &code->resources[function];
  if (measured[function]) return resources->stack;
  measured[function] = true;
  resources->stack = UNKNOWN_STACK;
  if (code->symbols.items[function].calls_indirectly || level == DEEPEST_CALL) return UNKNOWN_STACK;
  uint64_t deepest = 0;
  EACH(callee, resources->calls) {
    uint32_t depth = measure_stack(code, measured, callee, level + 1);
    if (depth > deepest) deepest = depth;
  }
  if (deepest + resources->frame < UNKNOWN_STACK) resources->stack = (uint32_t)deepest + resources->frame;
  return resources->stack;
}

// A call through a pointer may reach any function whose address is taken.
static Indices with_pointer_targets(const CubinContents *code, Indices functions) {
  if (!ANY(function, functions, code->symbols.items[function].calls_indirectly)) return functions;
  for (uint32_t i = 0; i < code->symbols.count; i++) {
    const DeviceSymbol *symbol = &code->symbols.items[i];
    if (symbol->kind == DEVICE_FUNCTION && symbol->address_taken) PUSH_ALL(functions, call_tree(code, i));
  }
  return functions;
}

static uint64_t shared_memory_of(const DryLink *link, Indices functions) {
  const DeviceGraph *graph = &link->sources.graph;
  Table counted = {0};
  uint64_t size = 0;
  EACH(function, functions)
    EACH(used, graph->nodes.items[function]->uses) {
      const DeviceSymbol *symbol = &used->symbol;
      if (symbol->kind != DEVICE_SHARED || starts_with(symbol->name, ".nv.")) continue;
      if (table_add(&counted, number_key(used->number), NULL) && symbol->defined) size += symbol->size;
    }
  bool reserves = counted.entries.count && link->arch.number >= FIRST_ARCH_THAT_RESERVES;
  return reserves ? size + RESERVED_SHARED_MEMORY : size;
}

static void add_up_kernel(DryLink *link, uint32_t kernel) {
  Resources *total = &link->code.resources[kernel];
  Indices functions = with_pointer_targets(&link->code, call_tree(&link->code, kernel));
  EACH(function, functions) {
    const DeviceSymbol *symbol = &link->code.symbols.items[function];
    if (!symbol->defined && is_supplied_by_toolkit(symbol->name)) continue;
    if (!link->has_figures[function]) link->has_figures[kernel] = false;
    uint32_t registers = link->code.resources[function].registers;
    if (registers > total->registers) total->registers = registers;
  }
  total->shared = shared_memory_of(link, functions);
  release(functions.items);
}

void add_up_figures(DryLink *link) {
  bool *measured = no_nodes(&link->sources.graph);
  EACH(node, link->sources.graph.nodes) {
    if (node->symbol.kind != DEVICE_KERNEL || !node->symbol.defined) continue;
    add_up_kernel(link, (uint32_t)node->number);
    measure_stack(&link->code, measured, (uint32_t)node->number, 0);
  }
}
