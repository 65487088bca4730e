// A guard is a host variable that decides whether device state is set up, as `ready` does in `if (!ready)
// upload()`. If files with different images share one guard, the first sets its image up and the others skip
// theirs. This finds such guards.
#include "audit/checks/judge.h"

#include "audit/load/siblings.h"
#include "cuda/runtime_calls.h"
#include "policy/data_use.h"
#include "policy/following_record.h"

typedef VECTOR(Definition) Users; // each with its own symbol for the variable

typedef struct {
  Findings *findings;
  Usages *usages;
  DataUses *by_order;
} Judge;

// Whether it is writable data of the user's. The variables of libc and libstdc++ are known by their symbol
// versions.
static bool is_users_variable(Definition definition) {
  const Binary *binary = definition.file->binary;
  const Symbol *symbol = &binary->symbols.items[definition.symbol];
  const char *version = binary->versions[definition.symbol];
  return (symbol->type == STT_OBJECT || symbol->type == STT_TLS) && !is_registration_symbol(symbol->name) &&
         !is_anchor(symbol->name) && kind_of_section(section_of(binary->elf, symbol)) == AREA_DATA &&
         !(version && MATCHES_ONE_OF(version, "GLIBC*", "CXXABI*"));
}

// For each host variable that a file with device code binds to: its Users. The key names the definition.
static Table users_of_variables(const Process *process) {
  Table variables = {0};
  EACH(file, process->files) {
    if (!holds_device_code(file->binary) || is_from_nvidia(file->name)) continue;
    for (size_t i = 1; i < file->binary->symbols.count; i++) {
      Definition found = file->bindings[i];
      if (!found.file || !is_users_variable(found)) continue;
      Users *users = TABLE_ITEM(&variables, format("%zu %zu", found.file->order, found.symbol), Users);
      PUSH(*users, (Definition){file, i});
    }
  }
  return variables;
}

static bool span_images(Users users) {
  return ANY_REF(user, users, have_other_images(user->file, users.items[0].file));
}

static bool has_something_to_guard(Loaded *file) {
  Entities entities = entities_of(file);
  if (file->runtime == RUNTIME_STATIC && entities.count) return true; // its calls are not among the symbols
  return ANY_REF(entity, entities, !entity->kernel) ||
         ANY_REF(symbol, file->binary->symbols, traits_of_call(symbol->name) & PREPARES_KERNEL);
}

// Whether the file's copy gets its value even if the file skips its own upload.
static bool follows_a_sibling(Judge *judge, Loaded *file, const Entity *variable) {
  const VariableCopy *copy = copy_in(file, variable->name);
  if (copy && copy->flags & COPY_IS_OWN) return true; // --cudasep-own: the user has said what is meant
  if (!copy || !(copy->flags & COPY_FOLLOWS) ||
      exposes_copy(file, variable, usage_of(judge->usages, file)->live))
    return false;
  return ANY(other, judge->usages->process->files,
             other != file && are_siblings(file, other, variable->name, true));
}

// ownership_of(), but with the variables that follow a sibling marked as stateless, since a skipped upload
// does them no harm. So are the kernels that use no other state.
static Ownership without_followers(Judge *judge, Loaded *file) {
  Ownership ownership = *ownership_of(file);
  Entities entities = entities_of(file);
  bool *state = no_nodes(&ownership.graph), *follows = allocate(entities.count, sizeof *follows);
  EACH(node, ownership.graph.nodes) state[node->number] = is_state(node);
  for (size_t i = 0; i < entities.count; i++) {
    follows[i] = !entities.items[i].kernel && follows_a_sibling(judge, file, &entities.items[i]);
    if (follows[i] && ownership.traits[i].node) state[ownership.traits[i].node->number] = false;
  }
  with_users(&ownership.graph, state);
  EntityTraits *traits = allocate(entities.count, sizeof *traits);
  for (size_t i = 0; i < entities.count; i++) {
    traits[i] = ownership.traits[i];
    traits[i].stateful &= !follows[i] && (!traits[i].node || state[traits[i].node->number]);
  }
  ownership.traits = traits;
  return ownership;
}

static const DataUses *data_uses_of(Judge *judge, Loaded *file) {
  DataUses *uses = &judge->by_order[file->order];
  if (uses->uses || !has_something_to_guard(file)) return uses;
  const Usage *usage = usage_of(judge->usages, file);
  Ownership ownership = without_followers(judge, file);
  NodeSet dead = complement_of(usage->live);
  ImageWork work = find_image_work(graph_of(file), &ownership, usage->in_use, &dead, &dead);
  *uses = find_data_uses(graph_of(file), &work, (Addresses){0});
  return uses;
}

static bool is_guarded(Judge *judge, Definition user) {
  const DataUses *uses = data_uses_of(judge, user.file);
  const char *name = user.file->binary->symbols.items[user.symbol].name;
  return uses->uses && uses->uses[user.symbol].guards_image &&
         recorded_binding(record_of(user.file), name) != RECORDED_SHARED;
}

// Whether the file sets up the variable with this index, by a kernel or through its address, only if a flag
// says so, and that flag has no symbol. It is then reached through a pointer, as on the heap.
static bool is_guarded_elsewhere(Judge *judge, Loaded *file, size_t index) {
  const Entity *variable = &entities_of(file).items[index];
  const Ownership *ownership = ownership_of(file);
  const Usage *usage = usage_of(judge->usages, file);
  if (!usage->in_use[index] || follows_a_sibling(judge, file, variable)) return false;
  bool *using = no_nodes(&ownership->graph);
  if (ownership->traits[index].node) using[ownership->traits[index].node->number] = true;
  with_users(&ownership->graph, using);
  Addresses goals = {0};
  for (size_t i = 0; i < entities_of(file).count; i++)
    if (i == index || (ownership->traits[i].node && using[ownership->traits[i].node->number]))
      PUSH(goals, entities_of(file).items[i].address);
  NodeSet leading = reaching(graph_of(file), goals, &usage->interposed);
  return ANY_REF(guarded, data_uses_of(judge, file)->guarded,
                 !guarded->guard && is_in(usage->live, guarded->function) && is_in(leading, guarded->work));
}

// A flag that lies in neither file is shared in any build. So if both files behave as nvcc's would, sharing
// it is no fault of cudasep's, and a link must not refuse it. Plugins with separate scopes never meet in a
// link, so for them it is reported as a fault.
static bool may_share_outside_flag(Loaded *file, Loaded *other) {
  return file->scope == other->scope && behave_as_under_nvcc(file, other);
}

static void judge_flags_elsewhere(Judge *judge) {
  EACH_REF(entry, holders_of_variables(judge->usages->process).entries) {
    const Holders *all = entry->value;
    if (all->count < 2) continue;
    Holders guarded =
        FILTER_REF(Holders, holder, *all, is_guarded_elsewhere(judge, holder->file, holder->entity));
    if (guarded.count < 2) continue;
    Strings names = MAP_REF(Strings, holder, guarded, holder->file->name);
    bool is_fault =
        ANY_REF(holder, guarded,
                holder != guarded.items && !may_share_outside_flag(holder->file, guarded.items[0].file));
    EACH(name, names)
      add_finding(judge->findings, is_fault ? SHARED_GUARD : SHARED_FLAG,
                  format("a flag behind a pointer guards the set-up of a device variable in each of %s",
                         list_briefly(names)),
                  name, NULL, entry->key);
  }
}

// The users in whose code the variable is a guard. A guard is shared only if two files use it. Tracing is
// slow, so the largest file is traced last, and only if another has the guard.
static Users guarded_users(Judge *judge, Users users) {
  const Definition *largest = users.items;
  EACH_REF(user, users)
    if (tracing_cost(user->file) > tracing_cost(largest->file)) largest = user;
  bool worthwhile = ANY_REF(user, users, user != largest && is_guarded(judge, *user));
  return FILTER_REF(Users, user, users, worthwhile && is_guarded(judge, *user));
}

// Whether the flag guards a kernel or variable that `other` holds too. If it does not, the files may well
// mean to share the flag.
static bool guards_rivals(Judge *judge, Definition user, Loaded *other) {
  const Symbol *symbol = &user.file->binary->symbols.items[user.symbol];
  if (!have_other_images(user.file, other) || (!symbol->defined && may_share_outside_flag(user.file, other)))
    return false;
  NodeSet contested = leading_to_common_entities(user.file, other);
  return ANY(function, data_uses_of(judge, user.file)->uses[user.symbol].decided_in,
             is_in(contested, function));
}

void judge_guards(Findings *findings, Usages *usages) {
  Judge judge = {findings, usages, allocate(usages->process->files.count, sizeof(DataUses))};
  judge_flags_elsewhere(&judge);
  EACH_REF(entry, users_of_variables(usages->process).entries) {
    Users users = *(Users *)entry->value;
    if (!span_images(users)) continue;
    Users guarded = guarded_users(&judge, users);
    if (!span_images(guarded)) continue;
    Strings names = MAP_REF(Strings, user, guarded, user->file->name);
    const char *message =
        format("host data guards the device state of each of %s, and is shared", list_briefly(names));
    bool is_fault =
        ANY_REF(user, guarded, ANY_REF(other, guarded, guards_rivals(&judge, *user, other->file)));
    EACH_REF(user, guarded)
      add_finding(findings, is_fault ? SHARED_GUARD : SHARED_FLAG, message, user->file->name, NULL,
                  user->file->binary->symbols.items[user->symbol].name);
  }
}
