#include "link/rewrite/seal.h"

#include "device/watching.h"
#include "link/rewrite/copies.h"
#include "link/rewrite/edits.h"

static const char *sealed_name(const char *prefix, const char *name) {
  return format("%s__sealed_%s", prefix, name);
}

// Two sealed archives in one program may contain the same source, so every strong definition is renamed. So
// are the templates and inline functions that use the device, of which the linker would keep only one
// archive's copy.
static Table names_to_seal(const Plan *plan, const Bindings *bindings) {
  Table names = {0};
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (symbol->section && symbol->bind != STB_LOCAL && !is_registration_symbol(symbol->name) &&
          !is_allocator(symbol->name) &&
          (symbol->bind == STB_GLOBAL || table_has(&bindings->bound, symbol->name) ||
           watched_call(symbol->name)))
        table_add(&names, symbol->name, NULL);
  return names;
}

// The linker keeps one section group for each signature, so a group with a renamed symbol needs a new one.
static void rename_signatures(Drafts *drafts, const InputObject *input, const char *prefix,
                              const Table *sealed) {
  const Object *object = input->object;
  bool *changed = allocate(object->elf->sections.count, sizeof *changed);
  EACH_REF(symbol, object->symbols)
    if (symbol->section && symbol->bind != STB_LOCAL && table_has(sealed, symbol->name))
      changed[symbol->section] = true;
  EACH_REF(group, object->elf->sections) {
    size_t signature = group->header.sh_info;
    if (!is_comdat_group(group) || signature >= object->symbols.count) continue;
    if (ANY(member, group_members(object->elf, group), changed[member]))
      draft_rename_symbol(draft_of(drafts, input), signature,
                          sealed_name(prefix, object->symbols.items[signature].name));
  }
}

static void seal_symbols(Drafts *drafts, const InputObject *input, const char *prefix, const Table *sealed,
                         const Table *exports) {
  EACH_REF(symbol, input->object->symbols) {
    size_t index = INDEX_IN(input->object->symbols, symbol);
    // The archive's variables are not those of the file that links it.
    if (starts_with(symbol->name, FOLLOWER_PREFIX) || same(symbol->name, BEFORE_USE))
      draft_rename_symbol(draft_of(drafts, input), index, sealed_name(prefix, symbol->name));
    if (symbol->bind == STB_LOCAL || !table_has(sealed, symbol->name)) continue;
    // The old name stays as a weak alias, for the archive's users. A template's instance gets none, since it
    // would take the place of the user's own instance.
    if (symbol->defined &&
        (symbol->bind == STB_GLOBAL || is_vtable(symbol->name) || table_has(exports, symbol->name)))
      draft_add_alias(draft_of(drafts, input), index, symbol->name, STB_WEAK);
    draft_rename_symbol(draft_of(drafts, input), index, sealed_name(prefix, symbol->name));
    draft_set_visibility(draft_of(drafts, input), index, STV_HIDDEN);
  }
  rename_signatures(drafts, input, prefix, sealed);
}

static void hide_from_nvlink(Drafts *drafts, const InputObject *input) {
  const ElfFile *file = input->object->elf;
  EACH_REF(section, file->sections) {
    if (same(section->name, RELOCATABLE_CODE_SECTION))
      draft_rename_section(draft_of(drafts, input), section_index(file, section), SEALED_CODE_SECTION);
    if (same(section->name, MODULE_ID_SECTION))
      draft_rename_section(draft_of(drafts, input), section_index(file, section), SEALED_ID_SECTION);
  }
}

void write_sealed_archive(const Plan *plan, const InputObject *device_link, Bindings bindings,
                          const char *path) {
  bool registers_first = true; // the program's static initializers may call into the archive
  Table sealed = names_to_seal(plan, &bindings);
  Table exports = symbols_to_export(plan);
  Drafts *drafts = new_drafts(NULL);
  InputObjects objects = {0};
  PUSH_ALL(objects, plan->selection.objects);
  if (plan->modules.count) PUSH(objects, device_link);
  EACH(input, objects) {
    if (input->object->opaque)
      fail("%s: was compiled with -flto, so its symbols cannot be renamed; compile a sealed archive without "
           "it",
           input->object->name);
    edit_registration(drafts, input, plan, &(Strings){0});
    edit_for_host_link(drafts, input, registers_first);
    seal_symbols(drafts, input, plan->request.settings->prefix, &sealed, &exports);
    hide_from_nvlink(drafts, input);
  }
  write_archive(drafts, path, objects);
}
