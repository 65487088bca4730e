#include "audit/load/siblings.h"

#include "host/addresses.h"
#include "host/trace.h"
#include "policy/runtime_calls.h"

const VariableCopy *copy_in(Loaded *file, const char *variable) {
  if (!file->copies) {
    file->copies = NEW(Table);
    EACH(copy, read_following_record(file->binary->elf)) table_add(file->copies, copy->name, copy);
  }
  return table_get(file->copies, variable);
}

// The file whose anchor the loader gives to `file`; NULL if `file` does not export it.
static const Loaded *holder_of_anchor(const Loaded *file, const char *anchor) {
  for (size_t i = 1; file->bindings && i < file->binary->symbols.count; i++)
    if (same(file->binary->symbols.items[i].name, anchor)) return file->bindings[i].file;
  return NULL;
}

bool are_siblings(Loaded *file, Loaded *other, const char *variable, bool across_scopes) {
  const VariableCopy *ours = copy_in(file, variable), *theirs = copy_in(other, variable);
  if (!ours || !theirs || !same(ours->anchor, theirs->anchor)) return false;
  const Loaded *holder = holder_of_anchor(file, ours->anchor),
               *their_holder = holder_of_anchor(other, ours->anchor);
  return holder && their_holder &&
         (holder == their_holder || (across_scopes && (ours->flags | theirs->flags) & COPY_CROSSES_SCOPES));
}

// The follower's own calls make the call graph too coarse for this, so a callee is only followed to its first
// call. `depth` bounds the recursion.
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
      if (!holders->count || (LAST(*holders).file != file && have_other_images(holders->items[0].file, file)))
        PUSH(*holders, (Holder){file, i});
    }
  }
  return variables;
}
