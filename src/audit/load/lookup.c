// Binds symbols as glibc's loader does, and so finds the device link that each module's call reaches.
#include "audit/load/process.h"
#include "runtime/private/rivals.h"

typedef VECTOR(Definition) Definitions;

static bool uses_cuda(const Loaded *file) {
  return holds_device_code(file->binary) || file->runtime || section_named(file->binary->elf, RIVALS_SECTION);
}

// When a program names a library's variable, the linker gives it a copy (a copy relocation). The library
// still counts as the file that defines it.
static bool is_own(const Binary *binary, size_t symbol) {
  return binary->symbols.items[symbol].defined && !binary->copied[symbol];
}

bool is_looked_up_first(const Binary *binary, size_t index) {
  const Symbol *symbol = &binary->symbols.items[index];
  return binary->referenced[index] && symbol->visibility == STV_DEFAULT && symbol->bind != STB_LOCAL &&
         (!binary->dynamic.symbolic || symbol->bind == STB_GNU_UNIQUE);
}

static bool is_looked_up(const Binary *binary, size_t symbol) {
  return !is_own(binary, symbol) || is_looked_up_first(binary, symbol);
}

static bool is_exported(const Binary *binary, size_t index) {
  const Symbol *symbol = &binary->symbols.items[index];
  return is_own(binary, index) && symbol->bind != STB_LOCAL &&
         (symbol->visibility == STV_DEFAULT || symbol->visibility == STV_PROTECTED);
}

// For each name that a CUDA file looks up: its Definitions, in the order of loading.
static Table collect_definitions(const Process *process) {
  Table table = {0};
  EACH(file, process->files) {
    const Binary *binary = file->binary;
    for (size_t i = 1; uses_cuda(file) && i < binary->symbols.count; i++)
      if (is_looked_up(binary, i)) TABLE_ITEM(&table, binary->symbols.items[i].name, Definitions);
  }
  EACH(file, process->files) {
    const Binary *binary = file->binary;
    for (size_t i = 1; i < binary->symbols.count; i++) {
      Definitions *all = is_exported(binary, i) ? table_get(&table, binary->symbols.items[i].name) : NULL;
      if (all) PUSH(*all, (Definition){file, i});
    }
  }
  return table;
}

static const Symbol *symbol_of(Definition definition) {
  return &definition.file->binary->symbols.items[definition.symbol];
}

static bool has_version(Definition definition, const char *wanted) {
  const char *version = definition.file->binary->versions[definition.symbol];
  return wanted && version ? same(wanted, version) : !symbol_of(definition)->other_version;
}

// The definition that comes first in a scope. `places` has each file's place in that scope, counted from 1,
// and 0 for a file outside it.
static Definition look_up(const Definitions *all, const char *version, const size_t *places) {
  Definition best = {0};
  EACH_REF(candidate, *all) {
    size_t place = places[candidate->file->order];
    if (place && has_version(*candidate, version) && (!best.file || place < places[best.file->order]))
      best = *candidate;
  }
  // The loader keeps one definition of an STB_GNU_UNIQUE symbol for the whole process, whatever the scope.
  if (best.file && symbol_of(best)->bind == STB_GNU_UNIQUE)
    EACH_REF(candidate, *all)
      if (symbol_of(*candidate)->bind == STB_GNU_UNIQUE) return *candidate;
  return best;
}

static void bind_file(const Process *process, Loaded *file, const Table *definitions) {
  const Binary *binary = file->binary;
  size_t *places = allocate(process->files.count, sizeof *places), place = 0;
  EACH(member, *file->scope) places[member->order] = ++place;
  file->bindings = allocate(binary->symbols.count, sizeof(Definition));
  for (size_t i = 1; i < binary->symbols.count; i++) {
    const char *name = binary->symbols.items[i].name;
    if (is_looked_up(binary, i))
      file->bindings[i] = look_up(table_get(definitions, name), binary->versions[i], places);
    else
      file->bindings[i] = (Definition){file, i};
  }
}

// A module's id -> the Definition to which the loader binds its registrar. Where another file has taken the
// library over (device/names.h), that file's function takes the registrar's place.
static Table bound_registrars(Loaded *file) {
  const Binary *binary = file->binary;
  Table registrars = {0};
  for (size_t i = 1; i < binary->symbols.count; i++) {
    if (!binary->referenced[i]) continue;
    const char *name = binary->symbols.items[i].name;
    if (registrar_id(name)) table_add(&registrars, registrar_id(name), &file->bindings[i]);
    if (!takeover_id(name) || !file->bindings[i].file) continue;
    *table_place(&registrars, takeover_id(name)) = &file->bindings[i];
    file->taken_over = true;
  }
  return registrars;
}

// Finds the device link that each of the file's modules registers with, and from that the file's `home`.
static void route_calls(Loaded *file) {
  Table registrars = bound_registrars(file);
  file->home = file;
  EACH_REF(unit, file->binary->code.units) {
    if (unit->kind != UNIT_MODULE) continue;
    void **place = table_place(&registrars, unit->id);
    const Definition *registrar = *place;
    *place = NULL; // a sealed copy of the same module has a registrar of its own
    // A registrar with no dynamic relocation was bound by the linker, to the file's own.
    Call call = {unit, file, registrar ? registrar->file : file};
    // The first module decides, unless a later one stays in the file.
    bool decides_home = !file->made.count || call.receiver == file;
    bool is_left_behind = file->taken_over && is_device_runtime(unit->id);
    if (decides_home && !unit->sealed && !is_left_behind) file->home = call.receiver;
    PUSH(file->made, call);
    if (call.receiver) PUSH(call.receiver->received, call);
  }
}

// Joined files of one group count as having one image, so they all get the first of them as their home.
static void join_homes(const Process *process) {
  Table homes = {0};
  EACH(file, process->files) {
    file->joined = joined_files_in(file->binary->elf);
    EACH(joined, file->joined) joined->name = file->name;
    if (file->joined.count) table_add(&homes, file->joined.items[0]->group, file);
  }
  EACH(file, process->files) {
    const Loaded *home = file->home;
    if (home && home->joined.count) file->home = table_get(&homes, home->joined.items[0]->group);
  }
}

void bind_symbols(Process *process) {
  Table definitions = collect_definitions(process);
  EACH(file, process->files)
    if (uses_cuda(file)) {
      bind_file(process, file, &definitions);
      route_calls(file);
    }
  join_homes(process);
  repoint_bindings(process);
}
