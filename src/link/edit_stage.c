#include "link/edit_stage.h"

#include "base/scratch.h"
#include "device/constructors.h"
#include "device/imports.h"
#include "link/host/linker_run.h"
#include "link/plan/record.h"
#include "link/rewrite/edits.h"
#include "runtime/joined/between_loads.h"
#include "stored/manifest.h"

// Whether a later link may take this library over (link/plan/remote_modules.c). That matters only if its
// device code has variables or function pointers. Otherwise the later link can just as well use a copy.
static bool may_be_taken_over(const LinkInputs *in, const LinkedCode *code) {
  const Settings *settings = &in->request.settings;
  return code->bindings.has_identity && !code->plan.request.is_program && !*settings->prefix &&
         !joins(settings) && !code->plan.imports_state && settings->bind != BIND_NONE &&
         runtime_of_link(in) != RUNTIME_STATIC && !code->plan.taken_over.entries.count;
}

static void edit_takeovers(Drafts *drafts, const LinkInputs *in, const LinkedCode *code,
                           const InputObject *device_link, Strings *exports) {
  if (device_link) answer_takeover_hooks(drafts, device_link, &code->plan, exports);
  if (!may_be_taken_over(in, code)) return;
  if (device_link) add_takeover_hooks(drafts, device_link);
  EACH(input, code->plan.leading)
    if (!is_set_aside(&code->plan, input) && input->object->only_a_device_link)
      add_takeover_hooks(drafts, input);
}

static void edit_registrations(Drafts *drafts, const LinkedCode *code, bool registers_first,
                               Strings *exports) {
  const Plan *plan = &code->plan;
  if (code->object) edit_registration(drafts, code->object, plan, exports);
  EACH(input, plan->selection.objects) {
    edit_registration(drafts, input, plan, exports);
    edit_for_host_link(drafts, input, registers_first);
    if (joins(plan->request.settings) && name_registration(input->object, CONSTRUCTOR_ALIAS, NULL))
      name_registration(input->object, CONSTRUCTOR_ALIAS, draft_of(drafts, input));
  }
}

// Makes sure that `exports`, and the symbols of --cudasep-export, are exported despite any version script or
// hidden visibility. Returns the functions that were compiled hidden.
static Strings edit_exports(Drafts *drafts, LineEdits *line, const LinkInputs *in, const LinkedCode *code,
                            Strings exports) {
  Table asked = symbols_to_export(&code->plan);
  Strings unhidden = unhide(drafts, &code->plan, &asked);
  EACH_REF(entry, asked.entries) PUSH(exports, entry->key);
  if (code->object)
    EACH_REF(symbol, code->object->object->symbols)
      if (symbol->defined && starts_with(symbol->name, DEVICE_MARK)) PUSH(exports, symbol->name);
  if (code->object && (joins(&in->request.settings) || code->plan.imports_state) && code->plan.modules.count)
    PUSH(exports, BETWEEN_LOADS_SYMBOL);
  if (in->request.settings.is_linkable) PUSH(exports, LINKABLE_FUNCTION);
  export_through_version_script(in->line, line, exports);
  return unhidden;
}

// The names of the libraries whose device code this link copies, joins or stores.
static Table libraries_for_device_code(const Plan *plan) {
  const Settings *settings = plan->request.settings;
  Table names = {0}, suppliers = {0};
  EACH(module, plan->modules)
    if (is_shared_library(module->object)) table_add(&names, library_name(module->object), NULL);
  EACH(input, plan->leading) {
    Imports imports = is_set_aside(plan, input) ? (Imports){0} : read_imports(input->object->elf);
    EACH_REF(import, imports) table_add(&names, import->library, NULL);
  }
  if (!joins(settings)) return names;
  EACH_REF(name, undefined_device_symbols(plan->modules).entries) {
    const JoinedSymbol *supplier = supplier_of(&plan->suppliers, name->key);
    if (supplier) table_add(&suppliers, supplier->module->file->name, NULL);
  }
  EACH(library, plan->request.libraries) {
    const Object *object = library->object;
    if (table_has(&suppliers, object->name) ||
        (settings->stores_image && is_joined(object->elf, settings->group)))
      table_add(&names, library_name(object), NULL);
  }
  return names;
}

// A library whose device code this link uses must be loaded with it, even if no host symbol refers to it and
// --as-needed would drop it. Marks those on the line as needed, and returns the paths of the others.
static Strings keep_needed_libraries(LineEdits *line, const LinkInputs *in, const Plan *plan) {
  Table names = libraries_for_device_code(plan);
  Strings unnamed = {0};
  EACH(library, libraries_to_import_from(plan)) {
    if (!table_has(&names, library_name(library->object))) continue;
    bool is_named = false;
    EACH_REF(operand, in->files->operands) {
      if (operand->file != library->file) continue;
      edit_of_item(line, operand->item)->is_always_needed = true;
      is_named = true;
    }
    if (!is_named && (joins(&in->request.settings) || plan->imports_state))
      PUSH(unnamed, library->file->path);
  }
  EACH(soname, in->request.settings.members)
    PUSH(unnamed, placeholder_library(in->line, in->files->machine, soname));
  return unnamed;
}

static const char *const code_sections[] = {IMAGE_SECTION, RELOCATABLE_CODE_SECTION, SEALED_CODE_SECTION,
                                            COPIES_SECTION, NULL};

static uint64_t device_code_size(const InputObject *input) {
  uint64_t size = 0;
  if (!input || !input->object->elf) return 0;
  EACH_REF(section, input->object->elf->sections)
    if (is_listed(section->name, code_sections))
      size += input->draft ? draft_section_size(input->draft, section_index(input->object->elf, section))
                           : section->bytes.size;
  return size;
}

bool has_large_device_code(const Plan *plan, const InputObject *device_link) {
  uint64_t size = device_code_size(device_link);
  EACH(input, plan->selection.objects) size += device_code_size(input);
  return size >= UINT64_C(1) << 30; // the host code needs some of the 2 GiB too
}

// Host code reaches its data by 32-bit offsets, and by default the linker puts the fat binaries between the
// two. A small linker script moves them behind .bss, unless the user has a script of their own.
static void move_large_code_aside(const LinkInputs *in, Strings *tail) {
  if (find_item(in->line, "T") ||
      (in->request.through_nvcc && has_option(&in->request.nvcc_line, "--host-linker-script")))
    return;
  Strings text = STRINGS("SECTIONS { . = ALIGN(CONSTANT(MAXPAGESIZE)) + CONSTANT(MAXPAGESIZE);");
  for (const char *const *name = code_sections; *name; name++)
    PUSH(text, format("%s : { *(%s) }", *name, *name));
  PUSH(text, "} INSERT AFTER .bss;\n");
  const char *script = scratch_file("large.ld", bytes_of_text(join(text, " ")));
  if (MATCHES_ONE_OF(base_name(linker_name(in->line)), "*gold*", "*mold*") && !in->line->is_ld) {
    explain("linking with ld.bfd: this linker cannot move more than 1 GiB of device code out of the host "
            "code's way");
    PUSH(*tail, "-fuse-ld=bfd");
  }
  explain("placing the device code after all other data, since there is more than 1 GiB of it");
  add_linker_word(in->line, tail, format("--script=%s", script));
}

Edits edit_for_linked_file(const LinkInputs *in, const LinkedCode *code) {
  Drafts *drafts = new_drafts(NULL);
  LineEdits *line = new_line_edits(in->line);
  Edits edits = {.drafts = drafts, .line = line};
  Strings exports = {0};
  bool follows = has_follower(&code->bindings);
  if (follows) watch_objects(drafts, &code->plan);
  if (!code->plan.request.is_program) explain_bindings(&in->request.settings, &code->bindings);
  edit_takeovers(drafts, in, code, code->object, &exports);
  // Objects for link-time optimization cannot be read, so their static initializers are assumed to launch
  // kernels.
  bool may_launch_unseen = has_opaque_object(&code->plan) && in->request.settings.bind != BIND_NONE;
  bool registers_first = code->bindings.initializer_reaches || follows || may_launch_unseen;
  edit_registrations(drafts, code, registers_first, &exports);
  edits.unhidden = edit_exports(drafts, line, in, code, exports);
  edits.always_needed = keep_needed_libraries(line, in, &code->plan);
  edits.tail = missing_runtimes(in, code);
  if (has_large_device_code(&code->plan, code->object)) move_large_code_aside(in, &edits.tail);
  return edits;
}

ElfDraft *edit_device_link_object(const LinkInputs *in, const LinkedCode *code) {
  const Plan *plan = &code->plan;
  const Bindings bindings = code->bindings;
  const InputObject *object = code->object;
  Drafts *drafts = new_drafts(NULL);
  ElfDraft *draft = draft_of(drafts, object);
  Strings exports = {0}; // unused: a bare -dlink cannot change the host link's version script
  edit_takeovers(drafts, in, code, object, &exports);
  edit_registration(drafts, object, plan, &exports);
  explain_bindings(&in->request.settings, &bindings);
  add_carried_code(in, plan, &bindings, NULL, draft);
  EACH(input, plan->selection.objects)
    if (bindings.initializer_reaches && registers_late(input->object))
      explain("%s: registers after static initializers, which cannot launch; compile it with cudasep-cc",
              input->object->name);
  add_text_record(draft, FLAGS_RECORD, device_code_flags(&code->flags, code->holds_image ? NAMES_ARCH : 0));
  Strings choices = symbol_choices(&in->request.settings);
  if (choices.count) add_text_record(draft, FLAGS_RECORD, choices);
  write_record(draft, plan->selection.objects);
  return draft;
}
