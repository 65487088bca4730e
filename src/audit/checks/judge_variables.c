// Finds device variables of which several images have a copy. That alone is a note. It is a fault if one
// file's kernels read a copy that is never set, while another file sets its own copy in a way that cudasep
// cannot repeat in the first, such as from a kernel.
#include "audit/checks/judge.h"

#include "audit/load/siblings.h"
#include "cuda/runtime_calls.h"

static EntityTraits traits_of(Holder holder) { return ownership_of(holder.file)->traits[holder.entity]; }

// Whether live host code may write the variable. That takes a call such as cudaMemcpyToSymbol, except for a
// managed variable, which host code writes directly.
static bool is_set_by_host(const Usage *usage, Holder holder) {
  const CallGraph *graph = graph_of(holder.file);
  uint64_t shadow = graph->entities.items[holder.entity].address;
  Addresses users = users_of(graph, shadow);
  bool managed = starts_with(area_at(graph->host, shadow)->name, "__nv_managed_data");
  bool named = ANY(user, users, is_in(usage->live, user));
  // A joined file makes its runtime calls through cudasep's functions, so any use there counts as a write.
  if (!named || managed || is_part_of_joined_image(holder.file)) return named || is_in(usage->live, shadow);
  NodeSet setting = reaching(graph, runtime_addresses(graph, SETS_VARIABLE), NULL);
  return ANY(user, users,
             is_in(usage->live, user) && (is_in(setting, user) || !function_at(graph->host, user).size));
}

// Whether the reader's copy should get the value that the setter gives its own, and does not. `own` says
// whether the reader's kernels write the variable, and `by_kernels` whether the setter's do. A file from
// plain nvcc has no record to say what was meant, so it is suspect if it never writes the variable.
static bool misses(Usages *usages, Holder reader, Holder setter, Writing own, bool by_kernels) {
  const Entity *variable = &entities_of(setter.file).items[setter.entity];
  const VariableCopy *copy = copy_in(reader.file, variable->name),
                     *theirs = copy_in(setter.file, variable->name);
  if (!copy || !theirs) return own == NOT_WRITTEN && !copy;
  if ((copy->flags | theirs->flags) & (COPY_IS_OWN | COPY_IS_HIDDEN)) return false;
  // Files that cannot see each other had separate copies under nvcc too. The reader would be owed the value
  // only if it skipped an upload of its own, and it has none.
  if ((copy->flags | theirs->flags) & COPY_OF_HIDDEN_MODULE ||
      !are_siblings(reader.file, setter.file, variable->name, false))
    return false;
  return !(copy->flags & COPY_FOLLOWS) || by_kernels ||
         exposes_copy(setter.file, variable, usage_of(usages, setter.file)->live);
}

static void judge_copies(Findings *findings, Usages *usages, const char *name, Holders holders) {
  Writing *by_host = allocate(holders.count, sizeof(Writing)),
          *by_kernels = allocate(holders.count, sizeof(Writing));
  for (size_t i = 0; i < holders.count; i++) {
    const Usage *usage = usage_of(usages, holders.items[i].file);
    by_host[i] = is_set_by_host(usage, holders.items[i]) ? WRITTEN : NOT_WRITTEN;
    by_kernels[i] = writing_by_kernels(ownership_of(holders.items[i].file), traits_of(holders.items[i]).node,
                                       usage->device_live, true);
  }
  for (size_t r = 0; r < holders.count; r++) {
    Holder reader = holders.items[r];
    if (by_host[r] == WRITTEN || by_kernels[r] == WRITTEN ||
        !usage_of(usages, reader.file)->device_live[traits_of(reader).node->number])
      continue;
    for (size_t s = 0; s < holders.count; s++) {
      Holder setter = holders.items[s];
      if ((by_host[s] != WRITTEN && by_kernels[s] != WRITTEN) ||
          !misses(usages, reader, setter, by_kernels[r], by_kernels[s] == WRITTEN))
        continue;
      const char *message =
          format("kernels of %s use their own copy of a device variable, and only %s ever sets its copy%s",
                 reader.file->name, setter.file->name,
                 by_kernels[r] == PERHAPS_WRITTEN ? "; with PTX in the objects, an upload could follow" : "");
      Finding *finding =
          add_finding(findings, UNSET_VARIABLE, message, reader.file->name, setter.file->name, name);
      finding->is_suspicion = !copy_in(reader.file, name);
      break;
    }
  }
}

static void note_copies(Findings *findings, const char *name, Holders holders) {
  Strings names = MAP_REF(Strings, holder, holders, holder->file->name);
  const char *message = format("%s each have their own copy of a device variable", list_briefly(names));
  EACH(file, names) add_finding(findings, PRIVATE_VARIABLE, message, file, NULL, name);
}

void judge_variables(Findings *findings, Usages *usages, const Criteria *criteria) {
  Table variables = holders_of_variables(usages->process);
  EACH_REF(entry, variables.entries) {
    Holders all = *(Holders *)entry->value, holders = {0};
    if (all.count < 2) continue;
    // Without -dc a variable is its source's own, whatever its name.
    EACH_REF(holder, all)
      if (traits_of(*holder).node && traits_of(*holder).relocatable) PUSH(holders, *holder);
    if (holders.count < 2) continue;
    judge_copies(findings, usages, entry->key, holders);
    if (!criteria->faults_only && traits_of(holders.items[0]).node->symbol.external)
      note_copies(findings, entry->key, holders);
  }
}
