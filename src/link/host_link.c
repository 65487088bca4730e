#include "link/host_link.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "link/binding.h"
#include "link/copies.h"
#include "link/edits.h"
#include "link/exports.h"
#include "link/group.h"
#include "link/linker_run.h"
#include "link/settings.h"
#include "model/names.h"
#include <stdlib.h>

static Survey *survey_with(const HostLink *link, Strings missed_ids) {
  Survey *survey = NEW(Survey);
  survey->line = read_host_line(link->driver, link->words);
  EACH(item, survey->line.items)
    if (item->name && same(item->name, "o")) item->words = (Strings){0};
  Inputs *inputs = read_inputs(&survey->line, link->through_nvcc ? link->nvcc_line : NULL);
  if (settings.role == ROLE_MEMBER) survey->group_holders = drop_modules_held_by_group(inputs);
  survey->plan = (Plan){.inputs = inputs,
                        .takes_all = link->through_nvcc || settings.role == ROLE_MEMBER,
                        .sees_host_link = true,
                        .is_program = !makes_shared_library(&survey->line)};
  EACH(id, missed_ids) want_module(&survey->plan, *id);
  make_plan(&survey->plan);
  return survey;
}

Survey *survey_link(const HostLink *link) { return survey_with(link, (Strings){0}); }

void refuse_to_overwrite_input(const Inputs *inputs, const char *output) {
  EACH(input, inputs->list)
    if (is_file(output) && is_same_file(input->file->path, output))
      fail("%s: is both an input and the output; take it off the line, or name another output", output);
}

// Without the note, the linker would take the library for one that lacks control-flow protection.
static ElfDraft *new_mention_object(const Plan *plan) {
  ElfDraft *draft = draft_new();
  EACH(part, plan->selection.objects) {
    const Section *note =
        (*part)->object->elf ? section_named((*part)->object->elf, ".note.gnu.property") : NULL;
    if (!note) continue;
    draft_add_section(draft, note->name, note->header, note->bytes);
    break;
  }
  return draft;
}

// The objects for the head of the line, once every object has been edited and the line with them.
static Strings edit_objects(const HostLink *link, Survey *survey, Analysis *analysis, Strings *unhidden) {
  Plan *plan = &survey->plan;
  Part *device_link = NULL;
  if (plan->modules.count && settings.role == ROLE_HUB)
    fail("%s: is not in the group's device link; run that with all of the group's objects, and put it on the "
         "hub's line",
         plan->modules.items[0]->object->name);
  if (plan->modules.count && settings.role == ROLE_PRIVATE) {
    DeviceLink request = {.nvcc_line = link->nvcc_line,
                          .host_line = link->through_nvcc ? &survey->line : NULL,
                          .stem = format("%s_dlink", without_suffix(base_name(link->output))),
                          .meanwhile = {analyse, analysis}};
    device_link = link_device_code(plan, &request);
  }
  add_device_runtime(plan, link->nvcc_line, plan->missing_runtime);
  const Reach *reach = reach_of(analysis);
  Strings exports = {0}, head = {0};
  if (device_link) {
    edit_registration(device_link, plan, &exports);
    PUSH(head, file_for(device_link));
  }
  EACH(part, plan->selection.objects) {
    edit_registration(*part, plan, &exports);
    edit_for_host_link(*part, reach);
  }
  if (settings.role != ROLE_PRIVATE) keep_references_in_group(plan, reach, &exports);
  Table asked = symbols_to_export(plan);
  *unhidden = unhide(plan, &asked);
  EACH(entry, asked.entries) PUSH(exports, entry->key);
  export_through_version_script(&survey->line, exports);
  put_copies_on_line(plan, &head);
  return head;
}

static Strings link_arguments(const Survey *survey, Strings head, const LibraryBinding *binding) {
  const Plan *plan = &survey->plan;
  const HostLine *line = &survey->line;
  Strings arguments = {0};
  if (binding) {
    ElfDraft *mentions = new_mention_object(plan);
    bind_library(binding, line, mentions, &arguments);
    // A member has no device link to pull its modules from their archives.
    if (settings.role == ROLE_MEMBER)
      EACH(module, plan->modules)
        draft_mention(mentions, prefixed(format(WRAPPER "%s", (*module)->id)), STT_NOTYPE, STV_DEFAULT);
    const char *path = scratch_path("mentions.o");
    write_draft(mentions, path, path);
    add_linker_word(line, &arguments, path);
  }
  EACH(file, head) add_linker_word(line, &arguments, *file);
  EACH(holder, survey->group_holders) {
    const char *const words[] = {"--push-state", "--no-as-needed", as_operand(*holder), "--pop-state"};
    for (size_t i = 0; i < LENGTH(words); i++) add_linker_word(line, &arguments, words[i]);
  }
  add_all(&arguments, host_arguments(line));
  return arguments;
}

// The modules that ld took although the plan did not expect it to. A library links with them, and fails
// later.
static Strings unregistered_modules(const Object *library) {
  Strings ids = {0};
  EACH(symbol, library->symbols)
    if (!symbol->defined && symbol->bind == STB_GLOBAL && starts_with(symbol->name, REGISTRAR))
      PUSH(ids, registrar_id(symbol->name));
  return ids;
}

// Returns the modules that the plan missed.
static Strings link_as_planned(const HostLink *link, Survey *survey, const char *staged) {
  Analysis analysis = {.plan = &survey->plan};
  Strings unhidden;
  Strings head = edit_objects(link, survey, &analysis, &unhidden);
  if (survey->plan.is_program) { // a program's own definitions always win
    run_linker(link, &survey->line, link_arguments(survey, head, NULL), staged);
    return (Strings){0};
  }
  LibraryBinding binding = library_binding(&survey->plan, &survey->line, reach_of(&analysis));
  binding.unhidden_functions = unhidden;
  for (;;) {
    run_linker(link, &survey->line, link_arguments(survey, head, &binding), staged);
    const Object *library = read_object(link->output, map_file(staged));
    Strings missed = unregistered_modules(library);
    if (missed.count || !revise_binding(&binding, &survey->plan, library)) return missed;
  }
}

static bool has_cuda_libraries(const Survey *survey) {
  EACH(library, survey->plan.selection.libraries)
    if (section_named((*library)->object->elf, MODULE_ID_SECTION)) return true;
  return false;
}

static void warn_of_faults(const Survey *survey, const char *output) {
  const char *checker = path_in(folder_of(own_path()), "cudasep");
  // A group is whole only once its last member is linked.
  if (!has_cuda_libraries(survey) || settings.role != ROLE_PRIVATE || !is_file(checker) || !is_file(output))
    return;
  Strings folders = {0};
  EACH(library, survey->plan.selection.libraries)
    if (!contains(folders, folder_of((*library)->file->path)))
      PUSH(folders, folder_of((*library)->file->path));
  Command check = {0};
  ADD(&check.argv, checker, "check", "--warn");
  EACH(folder, folders) ADD(&check.argv, "--library-path", *folder);
  PUSH(check.argv, as_operand(output));
  run_command(&check);
}

void run_unchanged(Strings command, const Survey *survey, const char *output) {
  if (!has_cuda_libraries(survey)) replace_process(command);
  run_or_exit((Command){.argv = command});
  warn_of_faults(survey, output);
  exit(0);
}

void run_host_link(const HostLink *link, Survey *survey) {
  if (survey->plan.inputs->problem) fail("%s", survey->plan.inputs->problem);
  refuse_to_overwrite_input(survey->plan.inputs, link->output);
  const char *staged = stage_output(link->output);
  bool defers = settings.role == ROLE_DEFERRED || (!link->adds_device_link && !survey->plan.leading.count);
  if (defers || !involves_device_code(&survey->plan)) {
    run_linker(link, &survey->line, host_arguments(&survey->line), staged);
  } else {
    Strings missed = link_as_planned(link, survey, staged);
    if (missed.count) {
      explain("linking again: the linker took the module of %s, which the plan did not foresee",
              module_source(missed.items[0]));
      missed = link_as_planned(link, survey_with(link, missed), staged);
    }
    if (missed.count)
      fail("%s: the linker took the module of %s from an input that cudasep could not find, so it would "
           "never register; name its object or archive on the command line",
           link->output, module_source(missed.items[0]));
  }
  correct_dependency_file(&survey->line, staged, link->output);
  publish_output(staged, link->output);
  warn_of_faults(survey, link->output);
}
