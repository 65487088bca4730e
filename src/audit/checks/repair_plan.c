#include "audit/checks/repair_plan.h"

#include "audit/load/lookup.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "device/names.h"

// Registration may be hidden only where the library has both ends of it. A group's member has not, nor has a
// library that leaves its device link to the program.
static Table complete_modules(const Binary *binary) {
  Table linked = {0}, complete = {0};
  EACH(id, binary->code.linked) table_add(&linked, *id, NULL);
  EACH(unit, binary->code.units)
    if (unit->kind == UNIT_MODULE && table_has(&linked, unit->id)) table_add(&complete, unit->id, NULL);
  return complete;
}

// A weak function with a plain name is a hook; inline functions and templates have mangled ones.
static bool is_meant_to_be_replaced(const Symbol *symbol) {
  return is_allocator(symbol->name) || (symbol->bind == STB_WEAK && !starts_with(symbol->name, "_Z"));
}

// A static variable goes with its guard, or one library would skip the initializer of its own copy.
static void add_guarded_statics(const Binary *binary, Change *changes) {
  Table guarded = {0};
  for (size_t i = 1; i < binary->symbols.count; i++) {
    const char *name = binary->symbols.items[i].name;
    if (changes[i] != CHANGE_DATA || !starts_with(name, "_Z")) continue;
    table_add(&guarded,
              is_guard(name) ? format("_Z%s", after(name, "_ZGV")) : format("_ZGV%s", after(name, "_Z")),
              NULL);
  }
  for (size_t i = 1; i < binary->symbols.count; i++)
    if (binary->symbols.items[i].defined && table_has(&guarded, binary->symbols.items[i].name))
      changes[i] = CHANGE_DATA;
}

Change *plan_repair(Loaded *library) {
  const Binary *binary = library->binary;
  const CallGraph *graph = graph_of(library);
  Reaching image = reaching(graph, entity_addresses(graph));
  Reaching runtime = reaching(graph, runtime_addresses(graph, (const char *const[]){"*", NULL}));
  Table complete = complete_modules(binary);
  Change *changes = allocate(binary->symbols.count, sizeof *changes);
  for (size_t i = 1; i < binary->symbols.count; i++) {
    const Symbol *symbol = &binary->symbols.items[i];
    const char *id = registrar_id(symbol->name) ? registrar_id(symbol->name) : wrapper_id(symbol->name);
    if (!symbol->defined || symbol->visibility == STV_HIDDEN || symbol->bind == STB_LOCAL) continue;
    if (id) {
      if (table_has(&complete, id)) changes[i] = CHANGE_REGISTRATION;
    } else if (!is_preemptible(binary, i) || is_type_information(symbol->name)) {
      continue;
    } else if (symbol->type == STT_FUNC) {
      bool kernel = entity_at(graph->entities, symbol->value);
      if (kernel || (!is_meant_to_be_replaced(symbol) &&
                     (reaches(image, symbol->value) || reaches(runtime, symbol->value))))
        changes[i] = CHANGE_FUNCTION;
    } else if ((symbol->type == STT_OBJECT && reaches(image, symbol->value)) || is_guard_in(library, i)) {
      changes[i] = CHANGE_DATA;
    }
  }
  add_guarded_statics(binary, changes);
  return changes;
}
