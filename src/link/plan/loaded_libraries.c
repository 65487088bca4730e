// --as-needed drops a library that nothing refers to. A joined link must not count on such a library's
// modules, since they will not be loaded.
#include "link/plan/planner.h"

#include "format/dynamic.h"

typedef struct {
  const Plan *plan;
  Table definers; // a host symbol -> the first library that exports it; NULL for one that an object defines
  InputObjects loaded;
} Closure;

static void load(Closure *closure, const InputObject *library) {
  if (library && !ANY(known, closure->loaded, known == library)) PUSH(closure->loaded, library);
}

static void load_definers(Closure *closure, const Object *user) {
  EACH_REF(symbol, user->symbols)
    if (!symbol->defined && symbol->bind == STB_GLOBAL)
      load(closure, table_get(&closure->definers, symbol->name));
}

static void list_definers(Closure *closure) {
  EACH(input, closure->plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL) table_add(&closure->definers, symbol->name, NULL);
  EACH(library, closure->plan->selection.libraries)
    EACH_REF(symbol, library->object->symbols)
      if (symbol->defined) table_add(&closure->definers, symbol->name, library);
}

static InputObjects loaded_libraries(const Plan *plan) {
  Closure closure = {.plan = plan};
  InputObjects all = plan->request.libraries;
  list_definers(&closure);
  EACH_REF(operand, plan->request.inputs->operands)
    if (!operand->as_needed) load(&closure, shared_library_in(operand->file));
  EACH(input, plan->selection.objects) load_definers(&closure, input->object);
  EACH_REF(name, undefined_device_symbols(plan->modules).entries) {
    const JoinedSymbol *supplier = supplier_of(&plan->suppliers, name->key);
    if (supplier)
      load(&closure, FIND(library, all, same(library->object->name, supplier->module->file->name)));
  }
  for (size_t i = 0; i < closure.loaded.count; i++) {
    const Object *user = closure.loaded.items[i]->object;
    load_definers(&closure, user);
    EACH(name, read_dynamic(user->elf).needed)
      load(&closure, FIND(library, all, same(library_name(library->object), name)));
  }
  return closure.loaded;
}

void leave_out_dropped_libraries(Plan *plan) {
  bool may_drop =
      ANY_REF(operand, plan->request.inputs->operands,
              operand->as_needed && ANY(file, plan->joined, same(file->name, operand->file->path)));
  if (!may_drop || plan->request.settings->stores_image || !plan->request.sees_host_link) return;
  InputObjects loaded = loaded_libraries(plan);
  plan->joined =
      FILTER(JoinedFiles, file, plan->joined, ANY(library, loaded, same(library->object->name, file->name)));
}
