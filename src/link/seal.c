#include "link/seal.h"

#include "base/text.h"
#include "link/binding.h"
#include "link/copies.h"
#include "link/edits.h"
#include "link/exports.h"
#include "link/settings.h"
#include "model/names.h"

static const char *sealed_name(const char *name) { return format("%s__sealed_%s", settings.prefix, name); }

// Two archives may hold one object, so every strong definition gets a name of its own. So do the templates
// and inline functions that reach the device, of which the linker would keep one copy.
static Table names_to_seal(const Plan *plan, const Reach *reach) {
  Table names = {0};
  EACH(part, plan->selection.objects)
    EACH(symbol, (*part)->object->symbols)
      if (symbol->section && symbol->bind != STB_LOCAL && !is_registration_symbol(symbol->name) &&
          !is_allocator(symbol->name) &&
          (symbol->bind == STB_GLOBAL || table_has(&reach->bound, symbol->name)))
        table_add(&names, symbol->name, NULL);
  return names;
}

// The linker keeps one section group for each signature, so a group with a renamed symbol needs a new one.
static void rename_signatures(Part *part, const Table *sealed) {
  const Object *object = part->object;
  Table changed = {0};
  EACH(symbol, object->symbols)
    if (symbol->section && symbol->bind != STB_LOCAL && table_has(sealed, symbol->name))
      table_add(&changed, format("%u", symbol->section), NULL);
  EACH(group, object->elf->sections) {
    size_t signature = group->header.sh_info;
    if (group->header.sh_type != SHT_GROUP || signature >= object->symbols.count) continue;
    for (size_t at = 4; bytes_hold(group->bytes, at, 4); at += 4)
      if (table_has(&changed, format("%u", (unsigned)little_endian(group->bytes, at, 4))))
        draft_rename_symbol(draft_of(part), signature, sealed_name(object->symbols.items[signature].name));
  }
}

static void seal_symbols(Part *part, const Table *sealed, const Table *exports) {
  EACH(symbol, part->object->symbols) {
    if (symbol->bind == STB_LOCAL || !table_has(sealed, symbol->name)) continue;
    size_t index = (size_t)(symbol - part->object->symbols.items);
    // Callers go on using the old name. A template keeps none: it would pass for the caller's own instance.
    if (symbol->defined &&
        (symbol->bind == STB_GLOBAL || is_vtable(symbol->name) || table_has(exports, symbol->name)))
      draft_add_alias(draft_of(part), index, symbol->name, STB_WEAK);
    draft_rename_symbol(draft_of(part), index, sealed_name(symbol->name));
    draft_set_visibility(part->draft, index, STV_HIDDEN);
  }
  rename_signatures(part, sealed);
}

static void hide_from_nvlink(Part *part) {
  const ElfFile *file = part->object->elf;
  EACH(section, file->sections) {
    if (same(section->name, RELOCATABLE_CODE_SECTION))
      draft_rename_section(draft_of(part), section_index(file, section), SEALED_CODE_SECTION);
    if (same(section->name, MODULE_ID_SECTION))
      draft_rename_section(draft_of(part), section_index(file, section), SEALED_ID_SECTION);
  }
}

void write_sealed_archive(Plan *plan, const DeviceLink *link, const char *path) {
  Part *device_link = link_device_code(plan, link);
  Analysis analysis = {.plan = plan};
  Reach reach = *reach_of(&analysis);
  reach.initializer_reaches = true; // the program's own may call in here
  Table sealed = names_to_seal(plan, &reach), exports = symbols_to_export(plan);
  Parts parts = {0};
  EACH(part, plan->selection.objects) PUSH(parts, *part);
  if (plan->modules.count) PUSH(parts, device_link);
  EACH(part, parts) {
    if ((*part)->object->opaque)
      fail("%s: was compiled with -flto, so its symbols cannot be renamed; compile a sealed archive without "
           "it",
           (*part)->object->name);
    edit_registration(*part, plan, &(Strings){0});
    edit_for_host_link(*part, &reach);
    seal_symbols(*part, &sealed, &exports);
    hide_from_nvlink(*part);
  }
  write_archive(path, parts);
}
