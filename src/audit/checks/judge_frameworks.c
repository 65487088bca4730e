// Finds a framework that starts once for the process, and that two private libraries each contain, as they
// may Kokkos's archive. Each library's static initializers put a start-up function into a registry. There is
// one registry in the process, and it runs only one of those functions. That function's uploads are repeated
// in the other library, but the host variables that it sets are not.
#include "audit/checks/judge.h"

// Another file that defines this host variable, while `file` uses a copy of its own; or NULL.
static const Loaded *other_holder(const Process *process, Loaded *file, const char *name) {
  if (recorded_binding(record_of(file), name) != RECORDED_DATA) return table_get(&file->repointed, name);
  return FIND(other, process->files,
              other != file && other->bindings && recorded_binding(record_of(other), name) == RECORDED_DATA);
}

// Whether some code that is in both sets names the address.
static bool is_named_in(const CallGraph *graph, uint64_t address, NodeSet users, NodeSet also) {
  return ANY(user, users_of(graph, address), is_in(users, user) && is_in(also, user));
}

// The code that the static initializers call. What they only store a pointer to, as through a vtable, is left
// out.
static NodeSet run_at_start(const CallGraph *graph, const Usage *usage) {
  Addresses tables = {0};
  EACH(node, graph->nodes) {
    const Area *area = area_at(graph->host, node);
    if (area && area->kind == AREA_TABLES) PUSH(tables, node);
  }
  NodeSet barriers = merged(node_set(graph, tables), usage->interposed);
  return reached(graph, graph->initializers, &barriers);
}

static void judge_file(Findings *findings, Usages *usages, Loaded *file) {
  const CallGraph *graph = graph_of(file);
  const Usage *usage = usage_of(usages, file);
  NodeSet at_start = run_at_start(graph, usage);
  // The device variables that only such stored functions reach. Those functions are the framework's start-up.
  Addresses handed_on = {0};
  EACH_REF(entity, graph->entities)
    if (!entity->kernel && is_in(usage->live, entity->address) && !is_in(usage->called, entity->address) &&
        !is_in(at_start, entity->address))
      PUSH(handed_on, entity->address);
  NodeSet set_up = reaching(graph, handed_on, &usage->interposed);
  // The registry is a symbol that the initializers name on the way there, and that lies in another file.
  bool uses_registry =
      ANY_REF(symbol, graph->host->symbols,
              symbol->defined && symbol->bind == STB_GLOBAL && is_in(usage->interposed, symbol->address) &&
                  is_named_in(graph, symbol->address, set_up, at_start));
  EACH_REF(symbol, graph->host->symbols) {
    bool is_host_data =
        symbol->defined && is_variable(graph->host, symbol) && !entity_at(graph->entities, symbol->address);
    if (!uses_registry || !is_host_data) continue;
    const Loaded *other = other_holder(usages->process, file, symbol->name);
    // The start-up sets the variable, and the rest of the library reads it.
    if (other && is_named_in(graph, symbol->address, set_up, usage->live) &&
        is_named_in(graph, symbol->address, usage->called, usage->called))
      add_finding(
          findings, SPLIT_FRAMEWORK,
          format("%s and %s each hold a framework that starts once for the process", file->name, other->name),
          file->name, other->name, symbol->name);
  }
}

void judge_frameworks(Findings *findings, Usages *usages) {
  EACH(file, usages->process->files) {
    if (!file->bindings || !holds_device_code(file->binary)) continue;
    bool has_sibling =
        file->repointed.entries.count ||
        ANY_REF(entry, record_of(file)->symbols.entries, other_holder(usages->process, file, entry->key));
    if (has_sibling) judge_file(findings, usages, file);
  }
}
