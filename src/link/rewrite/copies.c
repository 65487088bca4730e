#include "link/rewrite/copies.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "link/cmdline/words.h"

const char *file_for(const InputObject *input, Table *copies) {
  if (!input->draft && !input->member) return as_operand(input->file->path);
  // The base name stays, for the linker's messages and for --exclude-libs.
  const char *name = input->member ? input->member->name : input->file ? input->file->path : "device_link.o";
  const char *path = scratch_alias(*base_name(name) ? base_name(name) : "member.o");
  if (input->draft)
    write_draft(input->draft, path, path);
  else
    write_file(path, input->member->bytes);
  if (copies && input->file) table_add(copies, path, input->file->path);
  return path;
}

void write_archive(const char *path, InputObjects objects) {
  Strings files = MAP(Strings, input, objects, file_for(input, NULL));
  Command ar = {0};
  ADD(&ar.argv, "ar", "qcsD", path, response_file(files));
  run_or_exit(ar);
}

// What becomes of one input.
typedef struct {
  const char *copy; // goes ahead of it; NULL for none
  bool removed;
} Change;

// Whether an object at the head of the line asks for it, so that ld takes it from the first archive that has
// it.
static bool is_asked_for_early(const Plan *plan, const InputObject *input) {
  if (!input->object->modules.count) return false;
  const InputObject *link = table_get(&plan->covered, input->object->modules.items[0]->id);
  return !link || is_leading(plan, link);
}

// The copy holds the members that ld takes here, or only the edited ones where that is sure to work: a
// vendor's archive can be hundreds of megabytes. The archive stays behind the copy, unless it is taken whole.
static Change change_to_archive(const Plan *plan, const Operand *operand, Table *copies) {
  const InputFile *file = operand->file;
  size_t position = INDEX_IN(plan->request.inputs->operands, operand);
  InputObjects taken = {0}, edited = {0};
  bool loses_member = false, edited_suffice = !operand->whole;
  for (size_t i = 0; i < file->archive->members.count; i++) {
    InputObject *input = file->objects[i];
    if (!input || !(input->taken || input->dropped)) continue;
    if (input->dropped || input->operand != position || is_leading(plan, input)) {
      loses_member = true;
      continue;
    }
    PUSH(taken, input);
    if (input->draft) PUSH(edited, input);
    if (input->draft) edited_suffice &= is_asked_for_early(plan, input);
  }
  bool changed = edited.count || (loses_member && operand->whole);
  Change change = {changed && taken.count ? scratch_alias(base_name(file->path)) : NULL,
                   changed && operand->whole};
  if (change.copy) write_archive(change.copy, edited_suffice ? edited : taken);
  if (change.copy) table_add(copies, change.copy, file->path);
  return change;
}

static Change change_to(const Plan *plan, const Operand *operand, Table *copies) {
  if (operand->file->archive) return change_to_archive(plan, operand, copies);
  const InputObject *input = operand->file->objects[0];
  if (input->dropped || is_leading(plan, input)) return (Change){NULL, true};
  return input->taken && input->draft ? (Change){file_for(input, copies), true} : (Change){0};
}

// One item can be a linker script with many inputs. To take one of those away, the others are spelled out.
static void change_item(const Plan *plan, const Operand *first, const Operand *end, Table *originals) {
  Item *item = first->item;
  item->before = (Strings){0};
  Strings copies = {0}, spelled_out = {0};
  bool removed = false;
  for (const Operand *operand = first; operand < end; operand++) {
    Change change = change_to(plan, operand, originals);
    removed |= change.removed;
    if (change.copy) PUSH(copies, change.copy);
    if (change.copy) PUSH(spelled_out, change.copy);
    if (!change.removed && operand->as_needed) ADD(&spelled_out, "--push-state", "--as-needed");
    if (!change.removed) PUSH(spelled_out, as_operand(operand->file->path));
    if (!change.removed && operand->as_needed) PUSH(spelled_out, "--pop-state");
  }
  if (removed && IS_OPTION(item, "T"))
    fail("%s: names an object that must be changed for this link; name that object on the command line "
         "instead",
         item->value);
  if (removed) item->words = (Strings){0};
  bool needs_group = removed && first->from_script && !first->in_group;
  if (needs_group) PUSH(item->before, "--start-group");
  add_all(&item->before, removed ? spelled_out : copies);
  if (needs_group) PUSH(item->before, "--end-group");
}

void put_copies_on_line(const Plan *plan, Strings *head, Table *copies) {
  EACH(input, plan->leading)
    if (!input->dropped) PUSH(*head, file_for(input, copies));
  const Operand *first = plan->request.inputs->operands.items;
  EACH(operand, plan->request.inputs->operands) {
    if (operand[1].item == operand->item) continue;
    change_item(plan, first, operand + 1, copies);
    first = operand + 1;
  }
}
