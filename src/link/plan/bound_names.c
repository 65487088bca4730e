// What a program does with the symbols that its libraries have bound. It may override a function, or take a
// kernel's address, and a library learns of either only through its second name for that symbol.
#include "link/plan/planner.h"

#include "policy/binding_record.h"

static bool mentions_any(const Object *object, const Table *names) {
  return ANY(name, names->entries, bytes_contain(object->opaque_names, name->key));
}

static bool is_in_an_archive(const Plan *plan, const Table *names) {
  EACH(operand, plan->request.inputs->operands)
    for (size_t i = 0; operand->file->archive && i < operand->file->archive->index.count; i++)
      if (table_has(names, operand->file->archive->index.items[i].symbol)) return true;
  return false;
}

// Any object that cannot be read may pull in a member that defines such a name.
static void note_unread_objects(Plan *plan, const Table *names) {
  if (!names->entries.count || !has_opaque_object(plan)) return;
  bool all_matter = is_in_an_archive(plan, names);
  EACH(input, plan->selection.objects)
    if (input->object->opaque && (all_matter || mentions_any(input->object, names)))
      PUSH(plan->unread, input);
}

static Table kernels_of_libraries(const Plan *plan) {
  Table kernels = {0};
  EACH(library, plan->selection.libraries)
    if (library->object->has_device_code)
      EACH(symbol, library->object->symbols)
        if (symbol->type == STT_FUNC && public_name(symbol->name) != symbol->name)
          table_add(&kernels, public_name(symbol->name), NULL);
  return kernels;
}

static bool refers_to_any(const Plan *plan, const Table *names) {
  if (names->entries.count)
    EACH(input, plan->selection.objects)
      EACH(symbol, input->object->symbols)
        if (!symbol->defined && table_has(names, symbol->name)) return true;
  return false;
}

static bool has_module_of(const Plan *plan, Object *library) {
  Modules modules = embedded_modules(library);
  return ANY(module, modules, table_has(&plan->hosts, module->id) && !is_device_runtime(module->id));
}

static void note_overrides_in(Plan *plan, const Object *object, const Table *calls) {
  EACH(symbol, object->symbols) {
    if (!symbol->defined || symbol->bind == STB_LOCAL || symbol->visibility == STV_HIDDEN) continue;
    const Symbol *call = table_get(calls, symbol->name);
    if (call) table_add(&plan->overrides, call->name, symbol->name);
  }
}

void note_bound_names(Plan *plan) {
  Table names = kernels_of_libraries(plan);
  plan->names_kernels = refers_to_any(plan, &names);
  EACH(library, plan->request.libraries) {
    Object *object = library->object;
    Table calls = object->has_device_code ? call_names_in(object->symbols) : (Table){0};
    // A program with one of the library's modules is its sibling, and has the same functions for an image of
    // its own.
    if (!calls.entries.count || has_module_of(plan, object)) continue;
    EACH(call, calls.entries) table_add(&names, call->key, NULL);
    EACH(input, plan->selection.objects) note_overrides_in(plan, input->object, &calls);
    for (InputObject **earlier = plan->request.libraries.items; earlier < PLACE(library); earlier++)
      if (!(*earlier)->object->has_device_code) note_overrides_in(plan, (*earlier)->object, &calls);
  }
  note_unread_objects(plan, &names);
}
