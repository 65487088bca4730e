#include "link/nvlink_inputs.h"

#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "model/names.h"
#include <string.h>

// Safe from nvlink's commas, and from the shell through which nvcc would run it.
static bool is_plain_name(const char *name) { return *name != '-' && !strpbrk(name, "$`\"'\\,\n"); }

static const char *write_slice(const Module *module) {
  ElfDraft *slice = draft_new();
  GElf_Shdr header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = 8};
  draft_add_section(slice, MODULE_ID_SECTION, header, bytes_of(module->id, strlen(module->id) + 1));
  draft_add_section(slice, RELOCATABLE_CODE_SECTION, header, module->fatbin);
  draft_add_section(slice, WRAPPER_SECTION, header, (Bytes){0}); // nvlink only looks whether it is there
  // These list the kernels and variables that host code names; nvlink may drop others.
  EACH(section, module->object->elf->sections)
    if (starts_with(section->name, ".nvHR")) draft_add_section(slice, section->name, header, section->bytes);
  const char *path = scratch_path("module.o");
  write_draft(slice, path, path);
  return path;
}

// Whether nvlink, given the archive, would take planned modules and nothing else.
static bool is_wholly_planned(InputFile *file, const Plan *plan, const Table *given) {
  if (!file || !file->archive || file->archive->thin) return false;
  EACH(entry, file->archive->index)
    if (is_registration_symbol(entry->symbol) && !starts_with(entry->symbol, WRAPPER)) return false;
  Parts parts = parts_with_modules(file);
  EACH(part, parts) {
    const Object *object = (*part)->object;
    if (object->modules.count != 1) return false;
    const char *id = object->modules.items[0]->id;
    bool planned = table_has(&plan->wanted, id) && table_get(&plan->hosts, id) == *part;
    if (is_device_runtime(id) ? planned : !planned || table_has(given, id)) return false;
  }
  return true;
}

static void keep_harmless_libraries(NvlinkInputs *inputs, const Plan *plan, const HostLine *line,
                                    Strings toolkit_folders, Table *given) {
  EACH(folder, plan->inputs->folders)
    if (is_plain_name(*folder)) PUSH(inputs->folders, *folder);
  EACH(item, line->items) {
    if (!item->name || !same(item->name, "l") || item->for_linker || !is_plain_name(item->value) ||
        *item->value == ':')
      continue;
    const char *name = format("lib%s.a", item->value), *path = find_file(inputs->folders, name);
    if (!path) path = find_file(toolkit_folders, name);
    InputFile *file = path ? open_input(plan->inputs, path) : NULL;
    if (path && !is_wholly_planned(file, plan, given)) continue;
    Parts parts = file ? parts_with_modules(file) : (Parts){0};
    // nvlink may find a shared library of that name first, and then takes nothing.
    if (parts.count && find_file(inputs->folders, format("lib%s.so", item->value))) continue;
    PUSH(inputs->libraries, item->value);
    EACH(part, parts) table_add(given, (*part)->object->modules.items[0]->id, NULL);
  }
}

NvlinkInputs nvlink_inputs(const Plan *plan, const HostLine *line, Strings toolkit_folders) {
  NvlinkInputs inputs = {0};
  Table given = {0};
  if (line) keep_harmless_libraries(&inputs, plan, line, toolkit_folders, &given);
  EACH(module, plan->modules) {
    if (table_has(&given, (*module)->id)) continue;
    const Part *host = table_get(&plan->hosts, (*module)->id);
    const char *path = host && !host->member && host->object->modules.count == 1 ? host->file->path : "";
    if (!ends_with(path, ".o") || !is_plain_name(path)) path = write_slice(*module);
    if (!same(path, (*module)->object->name)) table_add(&inputs.titles, path, (*module)->object->name);
    PUSH(inputs.files, path);
  }
  return inputs;
}
