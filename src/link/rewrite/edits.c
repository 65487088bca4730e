#include "link/rewrite/edits.h"

#include "device/constructors.h"
#include "device/names.h"
#include "format/host_lto.h"
#include "policy/following_record.h"
#include "runtime/private/rivals.h"
#include "stored/manifest.h"

// Without the note, the linker would take the file for one that lacks control-flow protection.
ElfDraft *new_object_for(const Plan *plan) {
  ElfDraft *draft = draft_new(plan->request.inputs->machine);
  EACH(input, plan->selection.objects) {
    const Section *note = input->object->elf ? section_named(input->object->elf, ".note.gnu.property") : NULL;
    if (!note) continue;
    draft_add_section(draft, note->name, note->header, note->bytes);
    break;
  }
  return draft;
}

void edit_registration(Drafts *drafts, const InputObject *input, const Plan *plan, Strings *exports) {
  const Object *object = input->object;
  const Settings *settings = plan->request.settings;
  // A module's object needs an edit only for a prefix. Its device link refers to its symbols as hidden, and
  // the linker gives a symbol the strictest visibility of any mention.
  if (!object->registered.count && !(object->modules.count && *settings->prefix)) return;
  EACH_REF(symbol, object->symbols) {
    const char *id =
        starts_with(symbol->name, WRAPPER) ? wrapper_id(symbol->name) : after(symbol->name, REGISTRAR);
    if (!id || symbol->bind == STB_LOCAL) continue;
    size_t index = INDEX_IN(object->symbols, symbol);
    bool remote = is_remote(plan, id) && !table_has(&plan->taken_over, id);
    bool shared = remote || settings->bind == BIND_NONE;
    uint8_t visibility = shared ? STV_DEFAULT : STV_HIDDEN;
    // A bare -dlink cannot know whether the module will be in the same file or in another library. A
    // protected registrar serves both: it is exported, and yet cannot be preempted.
    if (!shared && (table_has(&plan->perhaps_remote, id) || table_has(&plan->archived_only, id)))
      visibility = symbol->defined ? STV_PROTECTED : STV_DEFAULT;
    // Code that was compiled for a hidden wrapper cannot have it preempted.
    if (shared && symbol->defined && symbol->type == STT_OBJECT && symbol->visibility != STV_DEFAULT)
      visibility = STV_PROTECTED;
    if (visibility != symbol->visibility) draft_set_visibility(draft_of(drafts, input), index, visibility);
    const char *name = remote ? symbol->name : format("%s%s", settings->prefix, symbol->name);
    if (!same(name, symbol->name)) draft_rename_symbol(draft_of(drafts, input), index, name);
    if (symbol->defined && remote) PUSH(*exports, name);
  }
}

// A bare -dlink decided what to bind without seeing the host link's objects and options. The host link
// decides again, so this removes the earlier result from the device-link object: its records, the
// constructors of its binder and follower, its anchors, and the protected references by which an earlier
// release bound symbols.
static void withdraw_decisions(Drafts *drafts, const InputObject *input) {
  const ElfFile *file = input->object->elf;
  remove_record(file, draft_of(drafts, input), BINDINGS_RECORD);
  remove_record(file, draft_of(drafts, input), SHARED_RECORD);
  remove_record(file, draft_of(drafts, input), FOLLOWING_RECORD);
  EACH_REF(section, file->sections) {
    bool has_relocations =
        section->header.sh_type == SHT_RELA && section->header.sh_info < file->sections.count;
    const char *name = has_relocations ? file->sections.items[section->header.sh_info].name : section->name;
    if (same(name, RIVALS_SECTION) || MATCHES_ONE_OF(name, ".init_array.*002", ".init_array.*9[89]",
                                                     ".fini_array.*9[89]", ".init_array.*101"))
      draft_set_contents(draft_of(drafts, input), section_index(file, section), (Bytes){0});
  }
  EACH_REF(symbol, input->object->symbols) {
    size_t index = INDEX_IN(input->object->symbols, symbol);
    if (symbol->defined && is_anchor(symbol->name)) {
      draft_rename_symbol(draft_of(drafts, input), index, format("%s_withdrawn", symbol->name));
      draft_set_visibility(draft_of(drafts, input), index, STV_HIDDEN);
    }
    if (symbol->defined || symbol->visibility == STV_DEFAULT || is_registration_symbol(symbol->name) ||
        same(symbol->name, "__dso_handle"))
      continue;
    draft_set_visibility(draft_of(drafts, input), index, STV_DEFAULT);
    draft_weaken(draft_of(drafts, input), index);
  }
}

void edit_for_host_link(Drafts *drafts, const InputObject *input, bool registers_first) {
  const Object *object = input->object;
  if (!object->has_device_code || !object->elf) return;
  if (object->only_a_device_link && has_record(object->elf, MODULES_RECORD))
    withdraw_decisions(drafts, input);
  EACH_REF(section, object->elf->sections)
    if (object->modules.count && is_for_host_lto(section)) draft_of(drafts, input); // which hides that code
  if (registers_first && registers_late(object)) {
    explain("%s: moving registration ahead of static initializers, in a copy", object->name);
    hoist_registration(object, draft_of(drafts, input));
  }
}
