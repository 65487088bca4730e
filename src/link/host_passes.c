#include "link/host_passes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "device/constructors.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/host/linker_run.h"
#include "link/host/side_files.h"
#include "link/rewrite/binding.h"
#include "link/rewrite/copies.h"
#include "link/rewrite/edits.h"
#include "link/rewrite/exports.h"
#include "link/rewrite/group.h"
#include "link/runtime_passes.h"
#include "policy/binding_record.h"

bool defers_device_link(const Link *link) {
  return link->settings.role->image == IMAGE_LATER || (link->skips_device_link && !link->plan.leading.count);
}

bool needs_changes(const Link *link) {
  return !defers_device_link(link) &&
         (involves_device_code(&link->plan) || lacks_cuda_runtime(link) || has_large_device_code(link));
}

static Linker linker_of(Link *link) {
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

static uint64_t device_code_size(const InputObject *input) {
  uint64_t size = 0;
  if (!input || !input->object->elf) return 0;
  EACH(section, input->object->elf->sections)
    if (IS_ONE_OF(section->name, IMAGE_SECTION, RELOCATABLE_CODE_SECTION, SEALED_CODE_SECTION,
                  COPIES_SECTION))
      size += input->draft ? draft_section_size(input->draft, section_index(input->object->elf, section))
                           : section->bytes.size;
  return size;
}

bool has_large_device_code(const Link *link) {
  uint64_t size = device_code_size(link->device_link) + device_code_size(link->stored_image);
  EACH(input, link->plan.selection.objects) size += device_code_size(*input);
  return size >= UINT64_C(1) << 30; // the host code needs some of the 2 GiB too
}

// Host code reaches its data by 32-bit offsets, and fat binaries would lie between the two. Only pointers
// lead to them, so they can go after all else.
void move_large_code_aside(Link *link) {
  if (!has_large_device_code(link) || find_item(&link->line, "T") ||
      (link->through_nvcc && has_option(&link->nvcc_line, "--host-linker-script")))
    return;
  const char *script = scratch_path("large.ld"), *const sections[] = {IMAGE_SECTION, RELOCATABLE_CODE_SECTION,
                                                                      SEALED_CODE_SECTION, COPIES_SECTION};
  Strings text = {0};
  for (size_t i = 0; i < LENGTH(sections); i++)
    PUSH(text, format("%s : { *(%s) }", sections[i], sections[i]));
  write_file(
      script,
      bytes_of_text(format(
          "SECTIONS { . = ALIGN(CONSTANT(MAXPAGESIZE)) + CONSTANT(MAXPAGESIZE); %s } INSERT AFTER .bss;\n",
          join(text, " "))));
  if (MATCHES_ONE_OF(base_name(linker_name(&link->line)), "*gold*", "*mold*") && !link->line.is_ld) {
    explain("linking with ld.bfd: this linker cannot move more than 1 GiB of device code out of the host "
            "code's way");
    PUSH(link->tail, "-fuse-ld=bfd");
  }
  explain("placing the device code after all other data, since there is more than 1 GiB of it");
  add_linker_word(&link->line, &link->tail, format("--script=%s", script));
}

void write_copies(Link *link) {
  link->head = (Strings){0};
  if (link->device_link) PUSH(link->head, file_for(link->device_link, NULL));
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
  if (link->plan.request.is_program)
    draft_add_section(references, BINDINGS_SECTION, (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_addralign = 1},
                      binding_record(&link->bindings));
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
  if (link->bindings.applied || link->settings.role->in_group) add_binding_arguments(link, &arguments);
  EACH(file, link->head) add_linker_word(&link->line, &arguments, *file);
  EACH(library, link->always_needed) {
    const char *const words[] = {"--push-state", "--no-as-needed", as_operand(*library), "--pop-state"};
    for (size_t i = 0; i < LENGTH(words); i++) add_linker_word(&link->line, &arguments, words[i]);
  }
  add_all(&arguments, host_arguments(&link->line));
  add_all(&arguments, link->tail);
  run_host_link(link, arguments);
}

// A library links with such modules, and fails when it is loaded.
void look_for_missed_modules(Link *link) {
  link->missed_ids = (Strings){0};
  Bytes output =
      link->plan.request.is_program || !is_file(link->staged) ? (Bytes){0} : map_file(link->staged);
  if (!processor_for(elf_machine(output)) || defers_device_link(link)) return;
  Symbols symbols = read_symbols(read_elf(link->output, output), SHT_DYNSYM);
  EACH(symbol, symbols)
    if (!symbol->defined && symbol->bind == STB_GLOBAL && starts_with(symbol->name, REGISTRAR))
      PUSH(link->missed_ids, registrar_id(symbol->name));
}

static bool holds_module(const Inputs *inputs, const char *id) {
  EACH(operand, inputs->operands) {
    InputObjects objects = objects_with_modules(operand->file);
    EACH(input, objects)
      if (!is_shared_library((*input)->object) && find_module((*input)->object->modules, id)) return true;
  }
  return false;
}

// The linker prints each file, or member, that it reads: "a.o", "libx.a", "libx.a(a.o)", "(libx.a)a.o".
void trace_missed_modules(Link *link) {
  explain("linking again: the linker took the module of %s, which the plan did not foresee",
          module_source(link->missed_ids.items[0]));
  bool all_in_sight = true;
  EACH(id, link->missed_ids) all_in_sight &= holds_module(link->inputs, *id);
  if (all_in_sight) return;
  HostLine line = read_host_line(link->driver, link->words);
  EACH(item, line.items)
    if (item->name && IS_ONE_OF(item->name, "o", "Map", "dependency-file")) item->words = (Strings){0};
  Strings arguments = host_arguments(&line);
  add_linker_word(&line, &arguments, "--trace");
  Command trace = linker_command(linker_of(link), arguments, scratch_alias("traced"));
  Strings rows = split(capture_command(&trace), '\n');
  EACH(row, rows) {
    const char *name = after(*row, "trace: ") ? after(*row, "trace: ") : *row + (**row == '(');
    const char *path = is_file(name) ? name : copy_text(name, strcspn(name, "()"));
    InputFile *file = strstr(path, scratch_folder()) ? NULL : open_input(link->inputs, path);
    if (file && file->archive && objects_with_modules(file).count && !contains(link->traced_files, path))
      PUSH(link->traced_files, path);
  }
}

void refuse_missed_module(const Link *link) {
  if (link->missed_ids.count)
    fail("%s: the linker took the module of %s from an input that cudasep could not find, so it would "
         "never register; name its object or archive on the command line",
         link->output, module_source(link->missed_ids.items[0]));
}

void correct_side_files(const Link *link) {
  correct_map(&link->line, &link->copies, link->output);
  correct_dependency_file(&link->line, &link->copies, link->inputs);
}

void warn_of_faults_in_output(const Link *link) {
  const char *checker = path_in(folder_of(own_path()), "cudasep");
  // A group is whole only once its last member is linked.
  if (link->product != PRODUCT_LINKED_FILE || link->settings.role->image > IMAGE_AT_LOAD ||
      link->settings.members.count || !has_cuda_libraries(link) || !is_file(checker) ||
      !is_file(link->output))
    return;
  Strings folders = {0};
  EACH(library, link->plan.selection.libraries)
    if (!contains(folders, folder_of((*library)->file->path)))
      PUSH(folders, folder_of((*library)->file->path));
  Command check = {0};
  ADD(&check.argv, checker, "check", "--warn");
  EACH(folder, folders) ADD(&check.argv, "--library-path", *folder);
  PUSH(check.argv, as_operand(link->output));
  run_command(&check);
}
