#include "link/edits.h"

#include "base/text.h"
#include "link/settings.h"
#include "model/constructors.h"
#include "model/names.h"

ElfDraft *draft_of(Part *part) {
  return part->draft ? part->draft : (part->draft = draft_copy(part->object->elf));
}

const char *prefixed(const char *name) { return format("%s%s", settings.prefix, name); }

void edit_registration(Part *part, const Plan *plan, Strings *exports) {
  const Object *object = part->object;
  bool in_group = settings.role == ROLE_MEMBER || settings.role == ROLE_HUB;
  // A module's own symbols are hidden by its device link's mention of them.
  if (!object->registered.count && !(object->modules.count && *settings.prefix)) return;
  EACH(symbol, object->symbols) {
    const char *id =
        starts_with(symbol->name, WRAPPER) ? wrapper_id(symbol->name) : after(symbol->name, REGISTRAR);
    if (!id || symbol->bind == STB_LOCAL) continue;
    size_t index = (size_t)(symbol - object->symbols.items);
    bool lent = is_lent(plan, id), shared = in_group || lent || settings.bind == BIND_NONE;
    uint8_t visibility = shared ? STV_DEFAULT : STV_HIDDEN;
    // Code that was compiled for a hidden wrapper cannot have it preempted.
    if (shared && symbol->defined && symbol->type == STT_OBJECT && symbol->visibility != STV_DEFAULT)
      visibility = STV_PROTECTED;
    if (visibility != symbol->visibility) draft_set_visibility(draft_of(part), index, visibility);
    const char *name = lent ? symbol->name : prefixed(symbol->name);
    if (!same(name, symbol->name)) draft_rename_symbol(draft_of(part), index, name);
    if (symbol->defined && (in_group || lent)) PUSH(*exports, name);
  }
}

// A bare -dlink had to guess at the host link. Now that it is seen, the mentions would only get in the way.
static void withdraw_mentions(Part *part) {
  EACH(symbol, part->object->symbols) {
    if (symbol->defined || symbol->visibility == STV_DEFAULT || is_registration_symbol(symbol->name))
      continue;
    size_t index = (size_t)(symbol - part->object->symbols.items);
    draft_set_visibility(draft_of(part), index, STV_DEFAULT);
    draft_weaken(part->draft, index);
  }
}

// With -ffat-lto-objects the linker would compile the object again, and lose its device code.
static void disable_host_lto(Part *part) {
  const ElfFile *file = part->object->elf;
  EACH(section, file->sections)
    if (starts_with(section->name, ".gnu.lto_"))
      draft_rename_section(draft_of(part), section_index(file, section), ".cudasep.unused");
}

void edit_for_host_link(Part *part, const Reach *reach) {
  const Object *object = part->object;
  if (!object->has_device_code) return;
  if (object->only_a_device_link && section_named(object->elf, RECORD_SECTION)) withdraw_mentions(part);
  if (object->modules.count) disable_host_lto(part);
  if (reach->initializer_reaches && registers_late(object)) {
    explain("%s: moving registration ahead of static initializers, in a copy", object->name);
    hoist_registration(object, draft_of(part));
  }
}
