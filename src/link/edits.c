#include "link/edits.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "link/settings.h"
#include "link/words.h"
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

const char *file_for(const Part *part) {
  if (!part->draft && !part->member) return as_operand(part->file->path);
  // The base name stays, for the linker's messages and for --exclude-libs.
  const char *name = part->member ? part->member->name : part->file ? part->file->path : "device_link.o";
  const char *path = scratch_alias(*base_name(name) ? base_name(name) : "member.o");
  if (part->draft)
    write_draft(part->draft, path, path);
  else
    write_file(path, part->member->bytes);
  return path;
}

void write_archive(const char *path, Parts parts) {
  Strings files = {0};
  EACH(part, parts) PUSH(files, file_for(*part));
  Command ar = {0};
  ADD(&ar.argv, "ar", "qcsD", path, response_file(files));
  run_or_exit(ar);
}

static bool is_leading(const Plan *plan, const Part *part) {
  EACH(leading, plan->leading)
    if (*leading == part) return true;
  return false;
}

static void remove_from_line(const Input *input) {
  if (input->from_script)
    fail("%s: must be changed for this link, but the linker script %s names it; put it on the command line "
         "instead",
         input->file->path, input->item->value);
  input->item->words = (Strings){0};
}

// The archive stays behind its stand-in, unless it is taken whole: it then gives nothing that is still
// missing.
static void replace_archive(const Plan *plan, const Input *input) {
  const InputFile *file = input->file;
  size_t position = (size_t)(input - plan->inputs->list.items);
  Parts taken = {0};
  bool changed = false;
  for (size_t i = 0; i < file->archive->members.count; i++) {
    Part *part = file->parts[i];
    if (!part) continue;
    bool elsewhere = part->dropped || (part->taken && (part->input != position || is_leading(plan, part)));
    if (part->taken && !elsewhere) PUSH(taken, part);
    changed |= elsewhere ? input->whole : part->taken && part->draft;
  }
  if (!changed) return;
  const char *copy = scratch_alias(base_name(file->path));
  if (taken.count) write_archive(copy, taken);
  if (taken.count) PUSH(input->item->before, copy);
  if (input->whole) remove_from_line(input);
}

void apply_edits(const Plan *plan, Strings *head) {
  EACH(part, plan->leading)
    if (!(*part)->dropped) PUSH(*head, file_for(*part));
  EACH(input, plan->inputs->list) {
    if (input->file->archive) {
      replace_archive(plan, input);
      continue;
    }
    const Part *part = input->file->parts[0];
    bool stays_here = !part->dropped && !is_leading(plan, part);
    if (stays_here && !(part->taken && part->draft)) continue;
    remove_from_line(input);
    if (stays_here) PUSH(input->item->before, file_for(part));
  }
}
