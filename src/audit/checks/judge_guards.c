// One host variable that guards the device state of several images.
#include "audit/checks/judge.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"
#include "policy/data_use.h"
#include "policy/runtime_calls.h"

typedef VECTOR(Definition) Users; // each with its own symbol for the variable

typedef struct {
  Findings *findings;
  Usages *usages;
  DataUses *by_order;
} Judge;

// The system's own variables are known by their versions.
static bool is_users_variable(Definition definition) {
  const Binary *binary = definition.file->binary;
  const Symbol *symbol = &binary->symbols.items[definition.symbol];
  const char *version = binary->versions[definition.symbol];
  return (symbol->type == STT_OBJECT || symbol->type == STT_TLS) && !is_registration_symbol(symbol->name) &&
         kind_of_section(&binary->elf->sections.items[symbol->section]) == AREA_DATA &&
         !(version && MATCHES_ONE_OF(version, "GLIBC*", "CXXABI*"));
}

// The definition's file and symbol -> Users
static Table users_of_variables(const Process *process) {
  Table variables = {0};
  EACH(each, process->files) {
    Loaded *file = *each;
    if (!holds_device_code(file->binary) || is_from_nvidia(file->name)) continue;
    for (size_t i = 1; i < file->binary->symbols.count; i++) {
      Definition found = file->bindings[i];
      if (!found.file || !is_users_variable(found)) continue;
      void **users = table_place(&variables, format("%zu %zu", found.file->order, found.symbol));
      if (!*users) *users = NEW(Users);
      PUSH(*(Users *)*users, (Definition){file, i});
    }
  }
  return variables;
}

static bool span_images(Users users) {
  EACH(user, users)
    if (have_other_images(user->file, users.items[0].file)) return true;
  return false;
}

static bool has_something_to_guard(Loaded *file) {
  Entities entities = entities_of(file);
  EACH(entity, entities)
    if (!entity->kernel) return true;
  EACH(symbol, file->binary->symbols)
    if (traits_of_call(symbol->name) & PREPARES_KERNEL) return true;
  return file->runtime == RUNTIME_STATIC && entities.count; // its calls are not among the symbols
}

static DataUses trace_data(Judge *judge, Loaded *file) {
  const Usage *usage = usage_of(judge->usages, file);
  bool *counts = allocate(entities_of(file).count, sizeof *counts);
  for (size_t i = 0; i < entities_of(file).count; i++)
    counts[i] = needs_own_copy(ownership_of(file)->traits[i], usage->in_use[i]);
  ImageWork work = find_image_work(graph_of(file), ownership_of(file), counts, NULL, &usage->interposed);
  DataUses uses = find_data_uses(graph_of(file), &work, (Addresses){0});
  if (uses.gave_up)
    add_finding(
        judge->findings, NOT_CHECKED,
        format("the search for guards in %s gave up, at its limit of work or at code that it cannot decode",
               file->name),
        file->name, NULL, NULL);
  return uses;
}

static bool is_guarded(Judge *judge, Definition user) {
  DataUses *uses = &judge->by_order[user.file->order];
  if (!uses->uses && !has_something_to_guard(user.file)) return false;
  if (!uses->uses) *uses = trace_data(judge, user.file);
  return uses->uses[user.symbol].guards_image;
}

// It takes two, so the largest file is traced only if another has the guard.
static Users guarded_users(Judge *judge, Users users) {
  const Definition *largest = users.items;
  EACH(user, users)
    if (tracing_cost(user->file) > tracing_cost(largest->file)) largest = user;
  bool worthwhile = false;
  EACH(user, users) worthwhile |= user != largest && is_guarded(judge, *user);
  Users guarded = {0};
  EACH(user, users)
    if (worthwhile && is_guarded(judge, *user)) PUSH(guarded, *user);
  return guarded;
}

void judge_guards(Findings *findings, Usages *usages) {
  Judge judge = {findings, usages, allocate(usages->process->files.count, sizeof(DataUses))};
  Table variables = users_of_variables(usages->process);
  EACH(entry, variables.entries) {
    Users users = *(Users *)entry->value,
          guarded = span_images(users) ? guarded_users(&judge, users) : (Users){0};
    if (!span_images(guarded)) continue;
    Strings names = {0};
    EACH(user, guarded) PUSH(names, user->file->name);
    const char *message =
        format("host data guards the device state of each of %s, and is shared", list_briefly(names));
    EACH(user, guarded)
      add_finding(findings, SHARED_GUARD, message, user->file->name, NULL,
                  user->file->binary->symbols.items[user->symbol].name);
  }
}
