#include "link/plan/bindings.h"

#include "base/background.h"
#include "device/constructors.h"
#include "device/watching.h"
#include "stored/manifest.h"

static bool is_analysed(const Object *object) {
  return !object->only_a_device_link &&
         !(object->modules.count && is_device_runtime(object->modules.items[0]->id));
}

static Units units_of(Objects objects) {
  Units all = {0};
  EACH(object, objects) {
    Units units = object->elf && object->has_device_code ? read_device_code(object->elf).units : (Units){0};
    EACH_REF(unit, units) {
      const Module *module = find_module(object->modules, unit->id);
      if (module) unit->summary = module->summary;
      PUSH(all, *unit);
    }
  }
  return all;
}

// The loader always prefers a program's definitions, so a program has nothing to bind. It needs the rule only
// for uploads to follow, where a library or a plugin may hold one of its modules too.
static bool needs_the_rule(const Plan *plan, const BindingQuestion *question) {
  if (plan->request.settings->bind != BIND_AUTO) return false;
  if (joins(plan->request.settings)) return *plan->request.settings->group && !plan->request.is_program;
  if (!plan->request.is_program || (question->exports_all && plan->hosts.entries.count)) return true;
  return ANY(library, plan->request.libraries, has_record(library->object->elf, FOLLOWING_RECORD));
}

static bool needs_initializers(const Plan *plan, Objects objects) {
  return ANY(object, objects, plan->request.settings->bind != BIND_NONE && registers_late(object));
}

// All that the rule reads is gathered here, so that the link can go on beside it.
struct PendingBindings {
  Objects objects;
  Units units;
  BindingRequest request;
  bool applies_rule;              // if false, the only question is whether an initializer uses the device
  Background *reading, *deciding; // NULL if no host code needs to be read
  CallGraph *graph;
  Bindings result;
};

static void read_host_code(void *context) {
  PendingBindings *pending = context;
  const HostCode *host = read_object_code(pending->objects);
  if (!host) return;
  pending->graph = start_call_graph(host);
  finish_call_graph(pending->graph);
}

static void decide_bindings(void *context) {
  PendingBindings *pending = context;
  finish_background(pending->reading);
  const CallGraph *graph = pending->graph;
  pending->result.applied = pending->applies_rule;
  if (!graph) return;
  if (!pending->applies_rule) {
    pending->result.initializer_reaches = initializer_reaches_device(graph);
    return;
  }
  const Ownership *ownership = ownership_of_units(pending->units, graph->entities, UINT64_MAX);
  pending->result = apply_rule(graph, ownership, &pending->request);
}

PendingBindings *start_bindings(const Plan *plan, BindingQuestion question) {
  PendingBindings *pending = NEW(PendingBindings);
  *pending = (PendingBindings){.request = question.request, .applies_rule = needs_the_rule(plan, &question)};
  VECTOR(DataChoice) choices = {0};
  VECTOR(bool) stays_unedited = {0};
  EACH(input, plan->selection.objects) {
    // An object for link-time optimization shows only its symbols. A host link skips it here, and reads its
    // real code from the linked file.
    bool is_read_later = input->object->opaque && plan->request.sees_host_link;
    if (is_read_later) pending->request.watching.unread_calls |= unwatched_calls(input->object);
    if (is_read_later || !is_analysed(input->object)) continue;
    PUSH(stays_unedited, !plan->request.sees_host_link || !can_be_watched(input->object));
    const DataChoice *choice = table_get(&question.object_data, input->file->path);
    PUSH(pending->objects, input->object);
    PUSH(choices, choice ? *choice : DATA_BY_RULE);
  }
  pending->request.objects = choices.items;
  pending->request.watching.stays_unedited = stays_unedited.items;
  if (joins(plan->request.settings) && !pending->applies_rule)
    pending->result.initializer_reaches = true;
  else if (pending->applies_rule || needs_initializers(plan, pending->objects))
    pending->reading = start_background(read_host_code, pending);
  return pending;
}

void continue_bindings(PendingBindings *pending) {
  if (!pending->reading || pending->deciding) return;
  if (pending->applies_rule) pending->units = units_of(pending->objects);
  pending->deciding = start_background(decide_bindings, pending);
}

Bindings finish_bindings(PendingBindings *pending) {
  continue_bindings(pending);
  if (pending->deciding) finish_background(pending->deciding);
  return pending->result;
}

bool add_bindings_of_linked_file(Bindings *bindings, const ElfFile *linked, const BindingQuestion *question) {
  const Binary *binary = read_binary(linked);
  CallGraph *graph = start_call_graph(read_linked_code(binary));
  finish_call_graph(graph);
  Bindings more = apply_rule(graph, ownership_of_units(binary->code.units, graph->entities, UINT64_MAX),
                             &question->request);
  bindings->bound = copy_of_table(&bindings->bound); // it is shared with the device stage's value
  bool is_news = add_setters(&bindings->following, &more.following);
  EACH_REF(entry, more.bound.entries) {
    const Bound *bound = entry->value;
    if (binary->referenced[bound->symbol - graph->host->symbols.items])
      is_news |= table_add(&bindings->bound, entry->key, bound);
  }
  merge_leads(&bindings->leads, &more.leads);
  return is_news;
}
