#include "audit/load/siblings.h"

#include "cuda/runtime_calls.h"
#include "host/addresses.h"
#include "host/trace.h"
#include "policy/following_record.h"

const VariableCopy *copy_in(Loaded *file, const char *variable) {
  if (!file->copies) {
    file->copies = NEW(Table);
    EACH_REF(copy, read_following_record(file->binary->elf)) table_add(file->copies, copy->name, copy);
  }
  return table_get(file->copies, variable);
}

// Siblings find each other through an exported symbol, the anchor. This gives the file to which the loader
// binds that symbol for `file`, or NULL if `file` does not have it.
static const Loaded *holder_of_anchor(const Loaded *file, const char *anchor) {
  for (size_t i = 1; file->bindings && i < file->binary->symbols.count; i++)
    if (same(file->binary->symbols.items[i].name, anchor)) return file->bindings[i].file;
  return NULL;
}

bool have_a_common_module(const Loaded *a, const Loaded *b) {
  return ANY_REF(x, a->made,
                 !is_device_runtime(x->module->id) &&
                     ANY_REF(y, b->made, same(x->module->id, y->module->id)));
}

// Whether an earlier release linked the file. That had an anchor for each variable, and not for each module.
static bool is_of_first_version(const VariableCopy *copy) {
  return starts_with(copy->anchor, "__cudasep_family1_");
}

bool are_siblings(Loaded *file, Loaded *other, const char *variable, bool across_scopes) {
  const VariableCopy *ours = copy_in(file, variable), *theirs = copy_in(other, variable);
  if (!ours || !theirs) return false;
  if (is_of_first_version(ours) != is_of_first_version(theirs))
    return have_a_common_module(file, other) &&
           (file->scope == other->scope || (ours->flags | theirs->flags) & COPY_CROSSES_SCOPES);
  if (!same(ours->anchor, theirs->anchor)) return false;
  if (!is_of_first_version(ours) && !have_a_common_module(file, other)) return false;
  const Loaded *holder = holder_of_anchor(file, ours->anchor),
               *their_holder = holder_of_anchor(other, ours->anchor);
  if (!holder || !their_holder) return false;
  return holder == their_holder || (across_scopes && (ours->flags | theirs->flags) & COPY_CROSSES_SCOPES);
}

// Whether hidden symbols or separate scopes keep the two copies from meeting. Under nvcc, those would have
// kept the two registrations apart too.
static bool is_kept_apart(Loaded *file, Loaded *other, const VariableCopy *ours) {
  const VariableCopy *theirs = copy_in(other, ours->name);
  if (!theirs || (ours->flags | theirs->flags) & COPY_IS_OWN) return false;
  return (ours->flags | theirs->flags) & COPY_IS_HIDDEN ||
         (same(ours->anchor, theirs->anchor) && !are_siblings(file, other, ours->name, false));
}

bool behave_as_under_nvcc(Loaded *file, Loaded *other) {
  if (file->repointed.entries.count || other->repointed.entries.count || record_of(file)->present ||
      record_of(other)->present)
    return false;
  copy_in(file, ""); // fills in `copies`
  return !have_a_common_module(file, other) ||
         ANY_REF(entry, file->copies->entries, is_kept_apart(file, other, entry->value));
}

// With -dc, a static name carries its module's id. Without -dc it does not, so two files may have unrelated
// statics of one name. They are the same thing only if the other file has the very same code.
static bool is_only_a_namesake(const Ownership *ownership, const DeviceNode *node, const Loaded *other) {
  const Unit *unit = &ownership->units.items[node->module];
  return unit->kind == UNIT_WHOLE && !node->symbol.external &&
         !ANY_REF(theirs, other->binary->code.units, same_bytes(theirs->fatbin, unit->fatbin));
}

NodeSet leading_to_common_entities(Loaded *file, Loaded *other) {
  Table theirs = {0};
  EACH_REF(entity, entities_of(other))
    if (!is_fixed_device_data(entity->name)) table_add(&theirs, entity->name, NULL);
  Entities entities = entities_of(file);
  const Ownership *ownership = ownership_of(file);
  bool *using_common = no_nodes(&ownership->graph);
  EACH(node, ownership->graph.nodes)
    using_common[node->number] =
        table_has(&theirs, node->symbol.name) && !is_only_a_namesake(ownership, node, other);
  with_users(&ownership->graph, using_common);
  Addresses goals = {0};
  EACH_REF(entity, entities) {
    const DeviceNode *node = ownership->traits[INDEX_IN(entities, entity)].node;
    if (node ? using_common[node->number] : table_has(&theirs, entity->name)) PUSH(goals, entity->address);
  }
  return reaching(graph_of(file), goals, NULL);
}

// Whether `function` is one of the `goals`, or a thin wrapper of one: its first call leads there, within
// `depth` steps. The call graph cannot tell this, since cudasep's own code for following calls many of the
// runtime's functions.
static bool leads_first_to(const HostCode *host, uint64_t function, Addresses goals, int depth) {
  if (has_address(goals, function)) return true;
  Trace trace = start_trace(host, function);
  uint64_t size = trace.rest.size;
  for (Step step; depth && take_step(&trace, &step);)
    if ((step.flow == FLOW_CALL || step.flow == FLOW_JUMP) && step.named && step.named - function >= size)
      return leads_first_to(host, step.named, goals, depth - 1);
  return false;
}

bool exposes_copy(Loaded *file, const Entity *variable, NodeSet live) {
  enum { DEEPEST_CALL = 4 };
  const CallGraph *graph = graph_of(file);
  Addresses exposing = runtime_addresses(graph, EXPOSES_VARIABLE), users = users_of(graph, variable->address);
  sort_addresses(&exposing);
  EACH(user, users) {
    Trace trace = start_trace(graph->host, user);
    for (Step step; is_in(live, user) && take_step(&trace, &step);)
      if ((step.flow == FLOW_CALL || step.flow == FLOW_JUMP) && step.named &&
          address_argument(&trace, 1) == variable->address &&
          leads_first_to(graph->host, step.named, exposing, DEEPEST_CALL))
        return true;
  }
  return false;
}

Table holders_of_variables(const Process *process) {
  Table variables = {0};
  EACH(file, process->files) {
    Entities entities =
        holds_device_code(file->binary) && !is_from_nvidia(file->name) ? entities_of(file) : (Entities){0};
    for (size_t i = 0; i < entities.count; i++) {
      const Entity *entity = &entities.items[i];
      if (entity->kernel || entity->constant || is_fixed_device_data(entity->name)) continue;
      Holders *holders = TABLE_ITEM(&variables, entity->name, Holders);
      bool is_new =
          !holders->count || (LAST(*holders).file != file && have_other_images(holders->items[0].file, file));
      if (is_new) PUSH(*holders, (Holder){file, i});
    }
  }
  return variables;
}
