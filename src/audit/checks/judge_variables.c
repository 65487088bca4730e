// A device variable that several images hold. That alone is a note. It is a fault when one file's kernels
// read their copy while only another file ever sets its own, as happens to a framework that is started once.
#include "audit/checks/judge.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"
#include "device/summary.h"
#include "policy/runtime_calls.h"

typedef struct {
  Loaded *file;
  size_t entity;
} Holder;

typedef VECTOR(Holder) Holders;

typedef enum { NEVER_SET, PERHAPS_SET, SET } Setting;

// Name -> Holders, each with another image
static Table holders_of_variables(const Process *process) {
  Table variables = {0};
  EACH(file, process->files) {
    Entities entities =
        (*file)->made.count && !is_from_nvidia((*file)->name) ? entities_of(*file) : (Entities){0};
    for (size_t i = 0; i < entities.count; i++) {
      const Entity *entity = &entities.items[i];
      if (entity->kernel || entity->constant || is_fixed_device_data(entity->name)) continue;
      void **place = table_place(&variables, entity->name);
      Holders *holders = *place ? *place : (*place = NEW(Holders));
      if (!holders->count ||
          (LAST(*holders).file != *file && have_other_images(holders->items[0].file, *file)))
        PUSH(*holders, (Holder){*file, i});
    }
  }
  return variables;
}

static EntityTraits traits_of(Holder holder) { return ownership_of(holder.file)->traits[holder.entity]; }

// Host code reaches a managed variable through a pointer, with no call.
static bool is_set_by_host(const Usage *usage, Holder holder) {
  const CallGraph *graph = graph_of(holder.file);
  uint64_t shadow = graph->entities.items[holder.entity].address;
  Addresses users = users_of(graph, shadow);
  bool managed = starts_with(area_at(graph->host, shadow)->name, "__nv_managed_data"), named = false;
  EACH(user, users) named |= is_in(usage->live, *user);
  // A joined file makes its runtime calls through functions of its own.
  if (!named || managed || holder.file->joined.count) return named || is_in(usage->live, shadow);
  NodeSet setting = reaching(graph, runtime_addresses(graph, SETS_VARIABLE), NULL);
  EACH(user, users)
    if (is_in(usage->live, *user) && (is_in(setting, *user) || !function_at(graph->host, *user).size))
      return true;
  return false;
}

static Setting setting_by_kernels(const Usage *usage, Holder holder) {
  const Ownership *ownership = ownership_of(holder.file);
  const DeviceNode *variable = traits_of(holder).node;
  Setting setting = NEVER_SET;
  bool *asked = allocate(ownership->units.count, sizeof *asked);
  EACH(user, variable->users) {
    size_t module = (*user)->module;
    if (variable->symbol.kind == DEVICE_CONSTANT || !usage->device_live[(*user)->number] || asked[module])
      continue;
    asked[module] = true;
    Strings writers = {0};
    const Unit *unit = &ownership->units.items[module];
    if (!find_writers(unit->file, unit->codes, variable->symbol.name, &writers)) setting = PERHAPS_SET;
    EACH(writer, writers) {
      const DeviceNode *node = node_named(&ownership->graph, *writer);
      if (!node || usage->device_live[node->number]) return SET;
    }
  }
  return setting;
}

static void judge_copies(Findings *findings, Usages *usages, const char *name, Holders holders) {
  const Loaded *setter = NULL;
  Files readers = {0};
  EACH(holder, holders) {
    const Usage *usage = usage_of(usages, holder->file);
    Setting setting = is_set_by_host(usage, *holder) ? SET : setting_by_kernels(usage, *holder);
    if (setting == SET && !setter) setter = holder->file;
    if (setting == NEVER_SET && usage->device_live[traits_of(*holder).node->number])
      PUSH(readers, holder->file);
  }
  EACH(reader, readers)
    if (setter)
      add_finding(
          findings, UNSET_VARIABLE,
          format("kernels of %s read their own copy of a device variable, and only %s ever sets its copy",
                 (*reader)->name, setter->name),
          (*reader)->name, setter->name, name);
}

static void note_copies(Findings *findings, const char *name, Holders holders) {
  Strings names = {0};
  EACH(holder, holders) PUSH(names, holder->file->name);
  const char *message = format("%s each have their own copy of a device variable", list_briefly(names));
  EACH(file, names) add_finding(findings, PRIVATE_VARIABLE, message, *file, NULL, name);
}

void judge_variables(Findings *findings, Usages *usages, const Criteria *criteria) {
  Table variables = holders_of_variables(usages->process);
  EACH(entry, variables.entries) {
    Holders all = *(Holders *)entry->value, holders = {0};
    if (all.count < 2) continue;
    // Without -dc a variable is its source's own, whatever its name.
    EACH(holder, all)
      if (traits_of(*holder).node && traits_of(*holder).relocatable) PUSH(holders, *holder);
    if (holders.count < 2) continue;
    judge_copies(findings, usages, entry->key, holders);
    if (!criteria->faults_only && traits_of(holders.items[0]).node->symbol.external)
      note_copies(findings, entry->key, holders);
  }
}
