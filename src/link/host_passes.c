#include "link/host_passes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "device/constructors.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/host/side_files.h"
#include "link/rewrite/binding.h"
#include "link/rewrite/copies.h"
#include "link/rewrite/edits.h"
#include "link/rewrite/exports.h"
#include "link/rewrite/group.h"
#include "link/rewrite/overrides.h"
#include "link/runtime_passes.h"
#include "link/size_passes.h"
#include "policy/binding_record.h"

bool defers_device_link(const Link *link) {
  return link->settings.role->image == IMAGE_LATER || (link->skips_device_link && !link->plan.leading.count);
}

bool needs_changes(const Link *link) {
  return !defers_device_link(link) &&
         (involves_device_code(&link->plan) || lacks_cuda_runtime(link) || has_large_device_code(link));
}

Linker linker_of(Link *link) {
  return (Linker){&link->line, &link->toolkit, link->through_nvcc ? &link->nvcc_line : NULL,
                  link->uses_response_file};
}

void choose_where_to_link(Link *link) {
  link->staged =
      depends_on_output_name(&link->line) ? stage_in_place(link->output) : stage_output(link->output);
}

static void run_host_link(Link *link, Strings arguments) {
  run_linker(linker_of(link), arguments, link->staged);
  if (link->staged == link->output || is_special(link->output) || !has_leaked_its_name(link->staged)) return;
  explain("linking again, under the output's own name: the temporary one got into a file");
  link->staged = stage_in_place(link->output);
  run_linker(linker_of(link), arguments, link->staged);
}

void link_host_code_as_given(Link *link) { run_host_link(link, host_arguments(&link->line)); }

void rewrite_registration(Link *link) {
  if (link->device_link) edit_registration(link->device_link, &link->plan, &link->exports);
  EACH(input, link->plan.selection.objects) {
    edit_registration(*input, &link->plan, &link->exports);
    edit_for_host_link(*input, &link->bindings);
    if (joins(&link->settings) && name_registration((*input)->object, CONSTRUCTOR_ALIAS, NULL))
      name_registration((*input)->object, CONSTRUCTOR_ALIAS, draft_of(*input));
  }
}

void rewrite_group_references(Link *link) {
  if (link->settings.role->in_group) keep_references_in_group(&link->plan, &link->bindings, &link->exports);
  // The hub is linked before its members, and loading any library of the group must load all.
  if (link->settings.members.count) link->always_needed = (Strings){0};
  EACH(member, link->settings.members)
    PUSH(link->always_needed, placeholder_library(&link->line, link->inputs->machine, member->soname));
}

void rewrite_exports(Link *link) {
  Table asked = symbols_to_export(&link->plan);
  link->unhidden = unhide(&link->plan, &asked);
  EACH(entry, asked.entries) PUSH(link->exports, entry->key);
  EACH(entry, link->plan.overrides.entries) PUSH(link->exports, entry->key);
  EACH(copy, link->bindings.copies)
    if (copy->flags & COPY_CROSSES_SCOPES) PUSH(link->exports, copy->anchor);
  if (link->device_link)
    EACH(symbol, link->device_link->object->symbols)
      if (symbol->defined && starts_with(symbol->name, DEVICE_MARK)) PUSH(link->exports, symbol->name);
  export_through_version_script(&link->line, link->exports);
}

// A copy of device code depends on its library as a call would. That is also how check finds the library.
void keep_needed_libraries(Link *link) {
  Table needed = {0};
  EACH(module, link->plan.modules)
    if (is_shared_library((*module)->object)) table_add(&needed, library_name((*module)->object), NULL);
  EACH(input, link->plan.leading) {
    Imports imports = (*input)->dropped ? (Imports){0} : read_imports((*input)->object->elf);
    EACH(import, imports) table_add(&needed, import->library, NULL);
  }
  EACH(operand, link->inputs->operands) {
    const Object *library =
        needed.entries.count && !operand->file->archive ? operand->file->objects[0]->object : NULL;
    if (library && is_shared_library(library) && table_has(&needed, library_name(library)))
      operand->item->always_needed = true;
  }
}

void write_copies(Link *link) {
  link->head = (Strings){0};
  if (link->device_link) PUSH(link->head, file_for(link->device_link, NULL));
  if (link->follower) PUSH(link->head, link->follower);
  if (link->stored_image) PUSH(link->head, file_for(link->stored_image, NULL));
  put_copies_on_line(&link->plan, &link->head, &link->copies);
}

// Without the note, the linker would take the library for one that lacks control-flow protection.
static ElfDraft *new_reference_object(const Plan *plan) {
  ElfDraft *draft = draft_new(plan->request.inputs->machine);
  EACH(input, plan->selection.objects) {
    const Section *note =
        (*input)->object->elf ? section_named((*input)->object->elf, ".note.gnu.property") : NULL;
    if (!note) continue;
    draft_add_section(draft, note->name, note->header, note->bytes);
    break;
  }
  return draft;
}

static void add_binding_arguments(const Link *link, Strings *arguments) {
  ElfDraft *references = new_reference_object(&link->plan);
  let_overrides_win(&link->plan, references);
  if (link->plan.request.is_program)
    add_binding_records(&link->bindings, references);
  else
    bind_by_visibility(&link->bindings, &link->renamed, false, references);
  // A member has no device link to pull its modules from their archives.
  if (link->settings.role->image == IMAGE_IN_HUB)
    EACH(module, link->plan.modules)
      draft_add_reference(references, prefixed(&link->settings, format(WRAPPER "%s", (*module)->id)),
                          STB_GLOBAL, STT_NOTYPE, STV_DEFAULT);
  const char *path = scratch_path("references.o");
  write_draft(references, path, path);
  add_linker_word(&link->line, arguments, path);
}

void link_host_code(Link *link) {
  Strings arguments = {0};
  if (link->bindings.applied || link->settings.role->in_group || link->plan.overrides.entries.count)
    add_binding_arguments(link, &arguments);
  EACH(file, link->head) add_linker_word(&link->line, &arguments, *file);
  EACH(library, link->always_needed) {
    const char *const words[] = {"--push-state", "--no-as-needed", as_operand(*library), "--pop-state"};
    for (size_t i = 0; i < LENGTH(words); i++) add_linker_word(&link->line, &arguments, words[i]);
  }
  add_all(&arguments, host_arguments(&link->line));
  add_all(&arguments, link->tail);
  run_host_link(link, arguments);
}

void correct_side_files(const Link *link) {
  correct_map(&link->line, &link->copies, link->output);
  correct_dependency_file(&link->line, &link->copies, link->inputs);
}

// A group is whole only once its last member is linked.
bool meets_other_device_code(const Link *link) {
  return link->product == PRODUCT_LINKED_FILE && link->settings.role->image <= IMAGE_AT_LOAD &&
         !link->settings.members.count && has_cuda_libraries(link) && is_file(link->staged);
}
