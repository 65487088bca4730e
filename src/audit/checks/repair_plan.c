#include "audit/checks/repair_plan.h"

// The modules that the library holds together with their device link. Only their registration symbols can be
// hidden. A group's member, or a library that leaves its device link to the program, must export them.
static Table complete_modules(const Binary *binary) {
  Table linked = {0}, complete = {0};
  EACH(id, binary->code.linked) table_add(&linked, id, NULL);
  EACH_REF(unit, binary->code.units)
    if (unit->kind == UNIT_MODULE && table_has(&linked, unit->id)) table_add(&complete, unit->id, NULL);
  return complete;
}

RepairPlan plan_repair(Loaded *library, Strings own, Strings share) {
  const Binary *binary = library->binary;
  BindingRequest request = {
      .own = own, .share = share, .may_have_own_runtime = runtime_of(binary) == RUNTIME_STATIC};
  Bindings bindings = apply_rule(graph_of(library), ownership_of(library), &request);
  RepairPlan plan = {.changes = allocate(binary->symbols.count, sizeof(Change))};
  Table complete = complete_modules(binary), hooks = {0};
  EACH(hook, bindings.hooks) table_add(&hooks, hook, NULL);
  for (size_t i = 1; i < binary->symbols.count; i++) {
    const Symbol *symbol = &binary->symbols.items[i];
    const char *id = registrar_id(symbol->name) ? registrar_id(symbol->name) : wrapper_id(symbol->name);
    const Bound *bound = table_get(&bindings.bound, symbol->name);
    if (!symbol->defined || symbol->visibility == STV_HIDDEN || symbol->bind == STB_LOCAL) continue;
    if (id && table_has(&complete, id)) plan.changes[i] = CHANGE_REGISTRATION;
    if (id || !is_looked_up_first(binary, i) || public_name(symbol->name) != symbol->name) continue;
    if (table_has(&hooks, symbol->name)) PUSH(plan.hooks, symbol->name);
    if (!bound) continue;
    if (symbol->type == STT_FUNC)
      plan.changes[i] = CHANGE_FUNCTION;
    else
      plan.changes[i] = bound->asked ? CHANGE_ASKED_DATA : CHANGE_DATA;
  }
  return plan;
}
