#include "link/plan/bindings.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/constructors.h"
#include "device/names.h"
#include "host/linked_code.h"
#include "host/object_code.h"
#include "policy/binding_record.h"
#include "stored/manifest.h"

static bool is_analysed(const Object *object) {
  return !object->only_a_device_link &&
         !(object->modules.count && is_device_runtime(object->modules.items[0]->id));
}

static Units units_of(Objects objects) {
  Units all = {0};
  EACH(object, objects) {
    Units units =
        (*object)->elf && (*object)->has_device_code ? read_device_code((*object)->elf).units : (Units){0};
    EACH(unit, units) {
      const Module *module = find_module((*object)->modules, unit->id);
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
  EACH(library, plan->request.libraries)
    if (read_binding_record((*library)->object->elf).symbols.entries.count ||
        has_record((*library)->object->elf, FOLLOWING_RECORD))
      return true;
  return false;
}

static bool needs_initializers(const Plan *plan, Objects objects) {
  EACH(object, objects)
    if (plan->request.settings->bind != BIND_NONE && registers_late(*object)) return true;
  return false;
}

Bindings bindings_of_objects(const Plan *plan, const BindingQuestion *question) {
  Objects objects = {0};
  VECTOR(DataChoice) choices = {0};
  EACH(input, plan->selection.objects) {
    if (!is_analysed((*input)->object)) continue;
    const DataChoice *choice = table_get(&question->object_data, (*input)->file->path);
    PUSH(objects, (*input)->object);
    PUSH(choices, choice ? *choice : DATA_BY_RULE);
  }
  if (joins(plan->request.settings) && !needs_the_rule(plan, question))
    return (Bindings){.initializer_reaches = true};
  const HostCode *host =
      needs_the_rule(plan, question) || needs_initializers(plan, objects) ? read_object_code(objects) : NULL;
  if (!host) return (Bindings){0};
  CallGraph *graph = start_call_graph(host);
  finish_call_graph(graph);
  if (!needs_the_rule(plan, question))
    return (Bindings){.initializer_reaches = initializer_reaches_device(graph)};
  BindingRequest request = question->request;
  request.objects = choices.items;
  Bindings bindings =
      apply_rule(graph, ownership_of_units(units_of(objects), graph->entities, UINT64_MAX), &request);
  EACH(entry, bindings.bound.entries) {
    Bound *bound = entry->value;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a symbol has an object
    const Modules modules = objects.items[bound->symbol->object]->modules;
    bound->perhaps_absent = modules.count && table_has(&plan->perhaps_remote, modules.items[0]->id);
  }
  return bindings;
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
