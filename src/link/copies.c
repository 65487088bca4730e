#include "link/copies.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "link/words.h"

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

// What becomes of one input.
typedef struct {
  const char *copy; // goes ahead of it; NULL for none
  bool removed;
} Change;

// Whether an object at the head of the line asks for it, so that ld takes it from the first archive that has
// it.
static bool is_asked_for_early(const Plan *plan, const Part *part) {
  if (!part->object->modules.count) return false;
  const Part *link = table_get(&plan->covered, part->object->modules.items[0]->id);
  return !link || is_leading(plan, link);
}

// The copy holds the members that ld takes here, or only the edited ones where that is sure to work: a
// vendor's archive can be hundreds of megabytes. The archive stays behind the copy, unless it is taken whole.
static Change change_to_archive(const Plan *plan, const Input *input) {
  const InputFile *file = input->file;
  size_t position = (size_t)(input - plan->inputs->list.items);
  Parts taken = {0}, edited = {0};
  bool loses_member = false, edited_suffice = !input->whole;
  for (size_t i = 0; i < file->archive->members.count; i++) {
    Part *part = file->parts[i];
    if (!part || !(part->taken || part->dropped)) continue;
    if (part->dropped || part->input != position || is_leading(plan, part)) {
      loses_member = true;
      continue;
    }
    PUSH(taken, part);
    if (part->draft) PUSH(edited, part);
    if (part->draft) edited_suffice &= is_asked_for_early(plan, part);
  }
  bool changed = edited.count || (loses_member && input->whole);
  Change change = {changed && taken.count ? scratch_alias(base_name(file->path)) : NULL,
                   changed && input->whole};
  if (change.copy) write_archive(change.copy, edited_suffice ? edited : taken);
  return change;
}

static Change change_to(const Plan *plan, const Input *input) {
  if (input->file->archive) return change_to_archive(plan, input);
  const Part *part = input->file->parts[0];
  if (part->dropped || is_leading(plan, part)) return (Change){NULL, true};
  return part->taken && part->draft ? (Change){file_for(part), true} : (Change){0};
}

// One item can be a linker script with many inputs. To take one of those away, the others are spelled out.
static void change_item(const Plan *plan, const Input *first, const Input *end) {
  Item *item = first->item;
  Strings copies = {0}, spelled_out = {0};
  bool removed = false;
  for (const Input *input = first; input < end; input++) {
    Change change = change_to(plan, input);
    removed |= change.removed;
    if (change.copy) PUSH(copies, change.copy);
    if (change.copy) PUSH(spelled_out, change.copy);
    if (!change.removed && input->as_needed) ADD(&spelled_out, "--push-state", "--as-needed");
    if (!change.removed) PUSH(spelled_out, as_operand(input->file->path));
    if (!change.removed && input->as_needed) PUSH(spelled_out, "--pop-state");
  }
  if (removed && item->name && same(item->name, "T"))
    fail("%s: names an object that must be changed for this link; name that object on the command line "
         "instead",
         item->value);
  if (removed) item->words = (Strings){0};
  bool needs_group = removed && first->from_script && !first->in_group;
  if (needs_group) PUSH(item->before, "--start-group");
  add_all(&item->before, removed ? spelled_out : copies);
  if (needs_group) PUSH(item->before, "--end-group");
}

void put_copies_on_line(const Plan *plan, Strings *head) {
  EACH(part, plan->leading)
    if (!(*part)->dropped) PUSH(*head, file_for(*part));
  const Input *first = plan->inputs->list.items;
  EACH(input, plan->inputs->list) {
    if (input[1].item == input->item) continue;
    change_item(plan, first, input + 1);
    first = input + 1;
  }
}
