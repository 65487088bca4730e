// Modules whose host objects are in shared libraries, and which call in to this link's image. That happens in
// two ways. A library may have been linked with no device link of its own, and wait for one. Or this link's
// device link may hold all the modules of a library that has its own: under nvcc it then takes the library
// over, and builds that ship a library both shared and as an archive rely on it.
#include "link/plan/planner.h"

#include "device/names.h"

static Modules waiting_modules(const Object *library) {
  Table called = {0};
  Modules waiting = {0};
  if (library->modules.count)
    EACH_REF(symbol, library->symbols)
      if (!symbol->defined && starts_with(symbol->name, REGISTRAR))
        table_add(&called, registrar_id(symbol->name), NULL);
  EACH(module, library->modules)
    if (table_has(&called, module->id)) PUSH(waiting, module);
  return waiting;
}

void note_waiting_libraries(Plan *plan) {
  Table served = {0};
  EACH(library, plan->request.libraries)
    EACH(id, library->object->registered) table_add(&served, id, NULL);
  EACH(library, plan->request.libraries)
    EACH(module, waiting_modules(library->object)) {
      const char *id = module->id;
      table_add(&plan->remote_modules, id, module);
      if (plan->request.is_last_link && !table_has(&served, id) && !table_has(&plan->covered, id))
        want_module(plan, id);
      if (!plan->request.sees_host_link) table_add(&plan->perhaps_remote, id, NULL);
    }
}

// The loader prefers a program's registrars to a library's. So if the program's device link has all of a
// library's modules, and the library looks its registrars up dynamically, those modules will register with
// the program's image.
void note_libraries_covered_by(Plan *plan, const InputObject *link) {
  EACH(input, plan->request.libraries) {
    const Object *library = input->object;
    if (!library->registered.count ||
        !ALL(id, library->registered, table_get(&plan->covered, id) == link && !table_has(&plan->hosts, id)))
      continue;
    Table looked_up = dynamically_bound(library);
    EACH(module, library->modules)
      if (table_has(&looked_up, registrar_of(module->id)))
        table_add(&plan->remote_modules, module->id, module);
  }
}

typedef enum { NOT_OFFERED, OFFERED_WHOLE, OFFERED_WITHOUT_HOST_CODE } Offered;

// Id -> Offered: the modules that the user means to be in this link's image, without ld having to take them.
static Table modules_offered(const Plan *plan) {
  static const Offered whole = OFFERED_WHOLE, without_host_code = OFFERED_WITHOUT_HOST_CODE;
  Table archived = {0}, offered = {0};
  EACH_REF(operand, plan->request.inputs->operands) {
    InputObjects objects = operand->file->archive ? objects_with_modules(operand->file) : (InputObjects){0};
    EACH(input, objects) {
      EACH(module, input->object->modules) table_add(&archived, module->id, &whole);
      EACH(module, input->object->detached) table_add(&archived, module->id, &without_host_code);
    }
  }
  EACH(link, plan->leading)
    EACH(id, link->object->registered)
      table_add(&offered, id, table_has(&archived, id) ? table_get(&archived, id) : &without_host_code);
  if (plan->request.takes_all)
    EACH_REF(entry, archived.entries) table_add(&offered, entry->key, entry->value);
  return offered;
}

static Table modules_that_host_code_pulls(const Plan *plan) {
  Table ids = {0};
  Selection selection =
      select_objects_as_ld(plan->request.inputs, (Seeds){0}, (InputObjects){0}, plan->leading);
  EACH(input, selection.objects)
    EACH(module, input->object->modules) table_add(&ids, module->id, NULL);
  return ids;
}

// A bare -dlink whose modules all come from archives may be meant for a library that holds nothing but the
// image, while the modules' host code goes into other libraries. Its registrars must then stay visible to
// those.
void note_unused_archives(Plan *plan) {
  if (plan->request.sees_host_link) return;
  EACH(input, plan->selection.objects) {
    if (input->member) continue;
    bool has_code =
        ANY_REF(symbol, input->object->symbols,
                symbol->defined && symbol->bind == STB_GLOBAL && !is_registration_symbol(symbol->name));
    if (has_code) return;
  }
  EACH_REF(host, plan->hosts.entries)
    if (((const InputObject *)host->value)->member) table_add(&plan->archived_only, host->key, NULL);
}

// Id -> the name of its hook
static Table takeover_hooks(const Object *library) {
  Table hooks = {0};
  if (library->has_device_code)
    EACH_REF(symbol, library->symbols)
      if (!symbol->defined && takeover_id(symbol->name))
        table_add(&hooks, takeover_id(symbol->name), symbol->name);
  return hooks;
}

// Whether this link takes over the library with these hooks. It must have been offered all of the library's
// modules, and its host code must not pull their objects in. If the output is a library and has those objects
// to hand, it stays private and uses its own copies instead.
static bool can_take_over(const Plan *plan, const Table *offered, const Table *hooks) {
  EACH_REF(hook, hooks->entries) {
    const Offered *how = table_get(offered, hook->key);
    if (!how || table_has(&plan->taken_over, hook->key) ||
        (*how == OFFERED_WHOLE && !plan->request.is_program))
      return false;
  }
  Table pulled = modules_that_host_code_pulls(plan);
  return !ANY_REF(hook, hooks->entries, table_has(&pulled, hook->key));
}

void note_takeovers(Plan *plan) {
  Table offered = {0};
  EACH(input, plan->request.libraries) {
    const Object *library = input->object;
    Table hooks = takeover_hooks(library);
    if (!hooks.entries.count || plan->request.settings->role != ROLE_PRIVATE) continue;
    if (!offered.entries.count) offered = modules_offered(plan);
    if (!can_take_over(plan, &offered, &hooks)) continue;
    explain("taking over the device code of %s: this link's device link holds all of it", library->name);
    EACH(module, embedded_modules(library)) {
      if (!table_has(&hooks, module->id)) continue;
      table_add(&plan->taken_over, module->id, table_get(&hooks, module->id));
      table_add(&plan->remote_modules, module->id, module);
      want_module(plan, module->id);
    }
  }
}
