// What may surprise, and is no fault.
#include "audit/checks/judge.h"

#include "audit/code/legacy_driver.h"
#include "audit/code/pages.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"

// NVIDIA's libraries return their errors, so their own runtimes do not count.
static void note_runtimes(Findings *findings, const Process *process) {
  Strings names = {0};
  const Loaded *first = NULL;
  bool several = false;
  EACH(each, process->files) {
    const Loaded *file = *each;
    if (!file->runtime || is_from_nvidia(file->name)) continue;
    PUSH(names, file->name);
    several |= first && have_other_runtimes(first, file);
    if (!first || (first->runtime == RUNTIME_SHARED && !shared_runtime_name(first->binary))) first = file;
  }
  const char *message = format("%s do not share one CUDA runtime", list_briefly(names));
  EACH(name, names)
    if (several) add_finding(findings, SEVERAL_RUNTIMES, message, *name, NULL, NULL);
}

// Sets the flag of each name in `wanted` that is a writable variable which other modules could name.
static void mark_shareable(const Loaded *file, const Table *wanted) {
  EACH(call, file->made) {
    if (is_device_runtime(call->module->id)) continue;
    void *mark = mark_memory();
    DeviceSymbols symbols = {0};
    read_unit_symbols(call->module, UNPACKING_LIMIT, &symbols);
    EACH(symbol, symbols) {
      bool *shareable = table_get(wanted, symbol->name);
      if (shareable) *shareable |= symbol->defined && symbol->external && symbol->kind == DEVICE_VARIABLE;
    }
    release_since(mark);
    forget_pages(file->binary->elf->bytes);
  }
}

// Variable name -> Files that register it, each with another image
static Table holders_of_variables(const Process *process) {
  Table variables = {0};
  EACH(file, process->files) {
    Entities entities =
        (*file)->made.count && !is_from_nvidia((*file)->name) ? entities_of(*file) : (Entities){0};
    EACH(entity, entities) {
      if (entity->kernel) continue;
      table_add(&variables, entity->name, NEW(Files));
      Files *holders = table_get(&variables, entity->name);
      if (!holders->count || (LAST(*holders) != *file && have_other_images(holders->items[0], *file)))
        PUSH(*holders, *file);
    }
  }
  return variables;
}

static void note_private_variables(Findings *findings, const Process *process) {
  Table variables = holders_of_variables(process), repeated = {0};
  bool *first_holders = allocate(process->files.count, sizeof(bool));
  EACH(entry, variables.entries) {
    const Files *holders = entry->value;
    if (holders->count < 2) continue;
    table_add(&repeated, entry->key, NEW(bool));
    first_holders[holders->items[0]->order] = true;
  }
  EACH(file, process->files)
    if (first_holders[(*file)->order]) mark_shareable(*file, &repeated);
  EACH(entry, repeated.entries) {
    if (!*(bool *)entry->value) continue;
    Strings names = {0};
    const Files *holders = table_get(&variables, entry->key);
    EACH(holder, *holders) PUSH(names, (*holder)->name);
    const char *message = format("%s each have their own copy of a device variable", list_briefly(names));
    EACH(name, names) add_finding(findings, PRIVATE_VARIABLE, message, *name, NULL, entry->key);
  }
}

void add_notes(Findings *findings, const Process *process) {
  note_runtimes(findings, process);
  note_private_variables(findings, process);
  EACH(file, process->files) {
    const char *name = (*file)->name;
    void *mark = mark_memory();
    Strings calls = legacy_driver_calls((*file)->binary);
    if (!calls.count) {
      release_since(mark);
      continue;
    }
    EACH(call, calls)
      add_finding(findings, LEGACY_DRIVER_API, format("%s uses legacy entry points of the driver", name),
                  name, NULL, *call);
  }
  EACH(library, process->missing)
    add_finding(findings, LIBRARY_NOT_FOUND, format("%s cannot be found", library->name),
                library->needed_by->name, NULL, NULL);
}
