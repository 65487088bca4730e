#include "link/rewrite/copies.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "link/cmdline/words.h"

const char *file_for(const Drafts *drafts, const InputObject *input, Table *copies) {
  const ElfDraft *draft = find_draft(drafts, input);
  if (!draft && !input->member) return as_operand(input->file->path);
  // The copy keeps the base name, which the linker's messages and --exclude-libs go by.
  const char *name = input->file ? input->file->path : "device_link.o";
  if (input->member) name = input->member->name;
  const char *path = scratch_alias(*base_name(name) ? base_name(name) : "member.o");
  if (draft)
    write_draft(draft, path, path);
  else
    write_file(path, input->member->bytes);
  if (copies && input->file) table_add(copies, path, input->file->path);
  return path;
}

void write_archive(const Drafts *drafts, const char *path, InputObjects objects) {
  Strings files = MAP(Strings, input, objects, file_for(drafts, input, NULL));
  Strings ar = STRINGS("ar", "qcsD", path, response_file(files));
  run_or_exit((Command){.argv = ar});
}

// What becomes of one operand.
typedef struct {
  const char *copy; // goes ahead of it; NULL for none
  bool removed;
} Change;

// Whether a device link at the head of the line refers to the object's module. ld then takes the object from
// the first archive that has it, which is the copy.
static bool is_asked_for_early(const Plan *plan, const InputObject *input) {
  if (!input->object->modules.count) return false;
  const InputObject *link = table_get(&plan->covered, input->object->modules.items[0]->id);
  return !link || is_leading(plan, link);
}

// The copy of an archive holds the members that ld takes at this operand. A vendor's archive can have
// hundreds of megabytes, so the copy holds only the edited members where ld is sure to take them from it. The
// original stays on the line behind the copy, unless it is under --whole-archive.
static Change change_to_archive(const Substitution *work, const Operand *operand) {
  const Plan *plan = work->plan;
  const InputFile *file = operand->file;
  size_t position = INDEX_IN(plan->request.inputs->operands, operand);
  InputObjects taken = {0}, edited = {0};
  bool loses_member = false, edited_suffice = !operand->whole;
  for (size_t i = 0; i < file->archive->members.count; i++) {
    const InputObject *input = file->objects[i];
    if (!input || !(is_taken(&plan->selection, input) || is_set_aside(plan, input))) continue;
    if (!is_taken_at(&plan->selection, input, position) || is_leading(plan, input)) {
      loses_member = true;
      continue;
    }
    PUSH(taken, input);
    if (!find_draft(work->drafts, input)) continue;
    PUSH(edited, input);
    edited_suffice &= is_asked_for_early(plan, input);
  }
  bool changed = edited.count || (loses_member && operand->whole);
  Change change = {.removed = changed && operand->whole};
  if (!changed || !taken.count) return change;
  change.copy = scratch_alias(base_name(file->path));
  write_archive(work->drafts, change.copy, edited_suffice ? edited : taken);
  table_add(work->copies, change.copy, file->path);
  return change;
}

static Change change_to(const Substitution *work, const Operand *operand) {
  if (operand->file->archive) return change_to_archive(work, operand);
  const InputObject *input = operand->file->objects[0];
  if (is_set_aside(work->plan, input) || is_leading(work->plan, input)) return (Change){.removed = true};
  if (!is_taken(&work->plan->selection, input) || !find_draft(work->drafts, input)) return (Change){0};
  return (Change){file_for(work->drafts, input, work->copies), true};
}

static void spell_out(Strings *words, const Operand *operand) {
  const char *path = as_operand(operand->file->path);
  if (operand->as_needed)
    ADD(words, "--push-state", "--as-needed", path, "--pop-state");
  else
    PUSH(*words, path);
}

// The operands from `first` to `end` all come from one item, which may be a linker script. To take one of a
// script's inputs away, the script is removed and its other inputs are named on the line.
static void change_item(const Substitution *work, const Operand *first, const Operand *end) {
  Strings copies = {0}, spelled_out = {0};
  bool removed = false;
  for (const Operand *operand = first; operand < end; operand++) {
    Change change = change_to(work, operand);
    removed |= change.removed;
    ADD(&copies, change.copy);
    ADD(&spelled_out, change.copy);
    if (!change.removed) spell_out(&spelled_out, operand);
  }
  if (removed && IS_OPTION(first->item, "T"))
    fail("%s: names an object that must be changed for this link; name that object on the command line "
         "instead",
         first->item->value);
  ItemEdit *edit = edit_of_item(work->line, first->item);
  edit->is_removed = removed;
  bool needs_group = removed && first->from_script && !first->in_group;
  if (needs_group) PUSH(edit->before, "--start-group");
  add_all(&edit->before, removed ? spelled_out : copies);
  if (needs_group) PUSH(edit->before, "--end-group");
}

void put_copies_on_line(const Substitution *work, Strings *head) {
  const Plan *plan = work->plan;
  EACH(input, plan->leading)
    if (!is_set_aside(plan, input)) PUSH(*head, file_for(work->drafts, input, work->copies));
  const Operand *first = plan->request.inputs->operands.items;
  EACH_REF(operand, plan->request.inputs->operands) {
    if (operand[1].item == operand->item) continue; // a zeroed operand follows the last
    change_item(work, first, operand + 1);
    first = operand + 1;
  }
}
