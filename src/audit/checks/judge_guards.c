// One host variable that guards the device state of several images.
#include "audit/checks/judge.h"

#include "audit/code/guards.h"
#include "base/memory.h"
#include "base/text.h"

typedef VECTOR(Definition) Users; // each with its own symbol for the variable

// The definition's file and symbol -> Users
static Table users_of_variables(const Process *process) {
  Table variables = {0};
  EACH(each, process->files) {
    Loaded *file = *each;
    if (!holds_device_code(file->binary) || is_from_nvidia(file->name)) continue;
    for (size_t i = 1; i < file->binary->symbols.count; i++) {
      Definition found = file->bindings[i];
      if (!found.file || !is_host_state(found.file->binary, found.symbol)) continue;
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

static bool has_state(Loaded *file) {
  Entities entities = entities_of(file);
  EACH(entity, entities)
    if (!entity->kernel) return true;
  return false;
}

static bool is_guarded(Definition user) {
  return has_state(user.file) && is_guard_in(user.file, user.symbol);
}

// It takes two, so the largest file is traced only if another has the guard.
static Users guarded_users(Users users) {
  const Definition *largest = users.items;
  EACH(user, users)
    if (tracing_cost(user->file) > tracing_cost(largest->file)) largest = user;
  bool worthwhile = false;
  EACH(user, users) worthwhile |= user != largest && is_guarded(*user);
  Users guarded = {0};
  EACH(user, users)
    if (worthwhile && is_guarded(*user)) PUSH(guarded, *user);
  return guarded;
}

void judge_guards(Findings *findings, const Process *process) {
  Table variables = users_of_variables(process);
  EACH(entry, variables.entries) {
    Users users = *(Users *)entry->value, guarded = span_images(users) ? guarded_users(users) : (Users){0};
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
