#include "link/rewrite/second_names.h"

#include "device/jumps.h"
#include "device/names.h"
#include "format/demangle.h"
#include "link/rewrite/edits.h"
#include "policy/binding_record.h"

static bool has_module_of(const Plan *plan, const Object *library) {
  return ANY(module, embedded_modules(library),
             table_has(&plan->hosts, module->id) && !is_device_runtime(module->id));
}

static void note_overrides_in(Table *overrides, const Object *object, const Table *calls) {
  EACH_REF(symbol, object->symbols) {
    const Symbol *call = symbol->defined && symbol->bind != STB_LOCAL ? table_get(calls, symbol->name) : NULL;
    if (call) table_add(overrides, call->name, symbol->name);
  }
}

const char *let_overrides_win(const Plan *plan, const Object *program) {
  Table overrides = {0};
  EACH(library, plan->request.libraries) {
    Table calls = call_names_in(library->object->symbols);
    // A program with one of the library's modules has the same functions for an image of its own.
    if (!calls.entries.count || has_module_of(plan, library->object)) continue;
    note_overrides_in(&overrides, program, &calls);
    for (const InputObject *const *earlier = plan->request.libraries.items; earlier < PLACE(library);
         earlier++)
      if (!(*earlier)->object->has_device_code) note_overrides_in(&overrides, (*earlier)->object, &calls);
  }
  if (!overrides.entries.count) return NULL;
  ElfDraft *draft = new_object_for(plan);
  EACH_REF(entry, overrides.entries) {
    explain("letting the override of %s win inside its library too", demangle(entry->value));
    Jump jump = {.name = entry->key,
                 .target = draft_add_reference(draft, entry->value, STB_WEAK, STT_FUNC, STV_DEFAULT)};
    add_jump(draft, plan->request.inputs->machine, jump);
  }
  return write_temporary_draft(draft, "overrides.o");
}

bool use_second_kernel_names(Drafts *drafts, const Plan *plan, const Object *program) {
  Table made_up = {0}, renamed = {0};
  EACH_REF(symbol, program->symbols)
    if (!symbol->defined && symbol->value) table_add(&made_up, symbol->name, NULL);
  EACH(library, plan->selection.libraries)
    EACH_REF(symbol, library->object->symbols)
      if (public_name(symbol->name) != symbol->name && table_has(&made_up, public_name(symbol->name)))
        table_add(&renamed, public_name(symbol->name), symbol->name);
  bool changed = false;
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols) {
      const char *name = symbol->defined || input->object->opaque ? NULL : table_get(&renamed, symbol->name);
      if (name) draft_rename_symbol(draft_of(drafts, input), INDEX_IN(input->object->symbols, symbol), name);
      changed |= name != NULL;
    }
  return changed;
}
