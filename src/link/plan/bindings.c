#include "link/plan/bindings.h"

#include "base/background.h"
#include "device/constructors.h"
#include "policy/binding_record.h"
#include "stored/manifest.h"

static bool is_analysed(const Object *object) {
  return !object->only_a_device_link &&
         !(object->modules.count && is_device_runtime(object->modules.items[0]->id));
}

static Units units_of(Objects objects) {
  Units all = {0};
  EACH(object, objects) {
    Units units = object->elf && object->has_device_code ? read_device_code(object->elf).units : (Units){0};
    EACH(unit, units) {
      const Module *module = find_module(object->modules, unit->id);
      if (module) unit->summary = module->summary;
      PUSH(all, *unit);
    }
  }
  return all;
}

// A program's definitions always win. Its record only tells check which of its data belong to its image.
static bool needs_the_rule(const Plan *plan, const BindingQuestion *question) {
  if (plan->request.settings->bind != BIND_AUTO) return false;
  if (joins(plan->request.settings))
    return *plan->request.settings->group && question->request.data_stays_nameable;
  if (!plan->request.is_program || (question->exports_all && plan->hosts.entries.count)) return true;
  return ANY(library, plan->request.libraries,
             read_binding_record(library->object->elf).symbols.entries.count ||
                 has_record(library->object->elf, FOLLOWING_RECORD));
}

static bool needs_initializers(const Plan *plan, Objects objects) {
  return ANY(object, objects, plan->request.settings->bind != BIND_NONE && registers_late(object));
}

// All that the rule reads is gathered here, so that the link can go on beside it.
struct PendingBindings {
  Objects objects;
  Units units;
  BindingRequest request;
  bool applies_rule; // otherwise only the initializers are looked at
  Table perhaps_remote;
  Background *reading, *deciding; // NULL if the result was plain at once
  CallGraph *graph;
  Bindings result;
};

static void read_host_code(void *context) {
  PendingBindings *pending = context;
  const HostCode *host = read_object_code(pending->objects);
  if (host) finish_call_graph(pending->graph = start_call_graph(host));
}

static void decide_bindings(void *context) {
  PendingBindings *pending = context;
  finish_background(pending->reading);
  const CallGraph *graph = pending->graph;
  if (!graph) return;
  if (!pending->applies_rule) {
    pending->result.initializer_reaches = initializer_reaches_device(graph);
    return;
  }
  const Ownership *ownership = ownership_of_units(pending->units, graph->entities, UINT64_MAX);
  pending->result = apply_rule(graph, ownership, &pending->request);
  EACH(entry, pending->result.bound.entries) {
    Bound *bound = entry->value;
    const Modules modules = pending->objects.items[bound->symbol->object]->modules;
    bound->perhaps_absent = modules.count && table_has(&pending->perhaps_remote, modules.items[0]->id);
  }
}

PendingBindings *start_bindings(const Plan *plan, BindingQuestion question) {
  PendingBindings *pending = NEW(PendingBindings);
  *pending = (PendingBindings){.request = question.request,
                               .applies_rule = needs_the_rule(plan, &question),
                               .perhaps_remote = plan->perhaps_remote};
  VECTOR(DataChoice) choices = {0};
  EACH(input, plan->selection.objects) {
    if (!is_analysed(input->object)) continue;
    const DataChoice *choice = table_get(&question.object_data, input->file->path);
    PUSH(pending->objects, input->object);
    PUSH(choices, choice ? *choice : DATA_BY_RULE);
  }
  pending->request.objects = choices.items;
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

bool add_bindings_of_library(Bindings *bindings, ElfFile *library, const BindingQuestion *question) {
  const Binary *binary = read_binary(library);
  CallGraph *graph = start_call_graph(read_linked_code(binary));
  finish_call_graph(graph);
  Bindings more = apply_rule(graph, ownership_of_units(binary->code.units, graph->entities, UINT64_MAX),
                             &question->request);
  bool is_news = false;
  EACH(entry, more.bound.entries) {
    const Bound *bound = entry->value;
    if (binary->referenced[bound->symbol - graph->host->symbols.items] && !is_cudaseps(entry->key))
      is_news |= table_add(&bindings->bound, entry->key, bound);
  }
  return is_news;
}
