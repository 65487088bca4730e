#include "audit/load/usage.h"

static void list_bound_symbols(Usages *usages) {
  usages->bound_to = allocate(usages->process->files.count, sizeof *usages->bound_to);
  EACH(file, usages->process->files)
    for (size_t i = 1; file->bindings && i < file->binary->symbols.count; i++) {
      Definition found = file->bindings[i];
      if (found.file && found.file != file) PUSH(usages->bound_to[found.file->order], (uint32_t)found.symbol);
    }
}

static void list_exporters(Usages *usages) {
  const Loaded *program = usages->process->files.items[0];
  usages->program_looks_up = import_named(program->binary, "dlsym") && program->runtime != RUNTIME_STATIC;
  EACH(file, usages->process->files)
    if (!file->bindings && !is_from_nvidia(file->name))
      EACH_REF(symbol, file->binary->symbols)
        if (!symbol->defined) table_add(&usages->other_imports, symbol->name, NULL);
  EACH(file, usages->process->files)
    if (holds_device_code(file->binary))
      EACH_REF(symbol, file->binary->symbols)
        if (symbol->defined) table_add(&usages->first_exporters, symbol->name, file);
}

// Whether an export that no file imports may still be called, through dlsym. That mostly asks for a C name,
// so a C++ name counts only in a plugin that exports no C function. If several files export the name, dlsym
// finds the first. With no program to go by, every export counts.
static bool is_entry_point(const Usages *usages, const Loaded *file, const HostSymbol *symbol,
                           bool has_c_names) {
  if (is_cudaseps(symbol->name)) return false;
  // A weak symbol that the file uses itself is an inline function or a template, and no entry point.
  if (symbol->bind != STB_GLOBAL && users_of(file->graph, symbol->address).count) return false;
  const Loaded *first = table_get(&usages->first_exporters, symbol->name);
  const Binary *program = usages->process->files.items[0]->binary;
  bool is_c_name = !starts_with(symbol->name, "_Z");
  if (!program->dynamic.program || (file->opened && is_c_name)) return true;
  bool may_be_looked_up = (file->opened && !has_c_names) || (is_c_name && usages->program_looks_up);
  bool is_shadowed = first && first != file && ANY(member, *file->scope, member == first);
  return may_be_looked_up && !is_shadowed;
}

// Where other files, or the system, can enter the file's code.
static Addresses roots_of(const Usages *usages, const Loaded *file) {
  const CallGraph *graph = file->graph;
  const Binary *binary = file->binary;
  Addresses roots = {0};
  // A program at a fixed position has no relocations, so nothing shows which functions its tables point to.
  if (has_fixed_position(binary)) return graph->host->starts;
  if (binary->dynamic.program) PUSH(roots, binary->elf->header.e_entry);
  bool has_c_names =
      ANY_REF(symbol, graph->host->symbols, symbol->defined && is_function(symbol) && *symbol->name != '_');
  // An exported stub or shadow is in use only if something names it.
  EACH_REF(symbol, graph->host->symbols)
    if (symbol->defined && !binary->dynamic.program && !entity_at(graph->entities, symbol->address) &&
        is_entry_point(usages, file, symbol, has_c_names))
      PUSH(roots, symbol->address);
  EACH(symbol, usages->bound_to[file->order]) PUSH(roots, graph->host->symbols.items[symbol].address);
  // Files that do not use CUDA have no `bindings`, so their imports are matched by name.
  EACH_REF(symbol, graph->host->symbols)
    if (symbol->defined && table_has(&usages->other_imports, symbol->name) &&
        table_get(&usages->first_exporters, symbol->name) == file)
      PUSH(roots, symbol->address);
  return roots;
}

static void find_host_usage(const Usages *usages, Loaded *file, Usage *usage) {
  const CallGraph *graph = graph_of(file);
  Addresses interposed = {0};
  for (size_t i = 1; i < graph->host->symbols.count; i++)
    if (graph->host->symbols.items[i].defined && file->bindings[i].file && file->bindings[i].file != file)
      PUSH(interposed, graph->host->symbols.items[i].address);
  usage->interposed = node_set(graph, interposed);
  NodeSet barriers = merged(registering_functions(graph), usage->interposed);
  Addresses roots = roots_of(usages, file);
  usage->called = reached(graph, roots, &barriers);
  usage->live = merged(reached(graph, graph->initializers, &barriers), usage->called);
}

static void find_device_usage(Loaded *file, Usage *usage) {
  const Ownership *ownership = ownership_of(file);
  Entities entities = entities_of(file);
  usage->device_live = no_nodes(&ownership->graph);
  usage->in_use = allocate(entities.count, sizeof(bool));
  bool unreadable = false; // a live kernel's code cannot be read, so it may use any variable
  for (size_t i = 0; i < entities.count; i++) {
    const DeviceNode *node = ownership->traits[i].node;
    usage->in_use[i] = is_in(usage->live, entities.items[i].address);
    if (!usage->in_use[i] || !entities.items[i].kernel) continue;
    if (node) usage->device_live[node->number] = true;
    unreadable |= !node;
  }
  with_uses(&ownership->graph, usage->device_live);
  for (size_t i = 0; i < entities.count; i++) {
    const DeviceNode *node = ownership->traits[i].node;
    usage->in_use[i] |=
        (unreadable && !entities.items[i].kernel) || (node && usage->device_live[node->number]);
  }
}

const Usage *usage_of(Usages *usages, Loaded *file) {
  if (!usages->by_order) {
    usages->by_order = allocate(usages->process->files.count, sizeof(Usage *));
    list_exporters(usages);
    list_bound_symbols(usages);
  }
  Usage **usage = &usages->by_order[file->order];
  if (!*usage) {
    *usage = NEW(Usage);
    find_host_usage(usages, file, *usage);
    find_device_usage(file, *usage);
  }
  return *usage;
}
