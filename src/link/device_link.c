#include "link/device_link.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "link/architectures.h"
#include "link/diagnosis.h"
#include "link/fast_link.h"
#include "link/settings.h"
#include "link/toolkit.h"
#include "model/names.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  LinkOutcome outcome;
  const char *problem; // why no tool ran, or why their success does not count
} Attempt;

static Part *device_runtime_in(InputFile *file, const char *id) {
  Parts parts = file ? parts_with_modules(file) : (Parts){0};
  EACH(part, parts)
    if (find_module((*part)->object->modules, id)) return *part;
  return NULL;
}

void add_device_runtime(Plan *plan, const NvccLine *line, const char *id) {
  if (!id || table_has(&plan->hosts, id)) return;
  Part *part = NULL;
  for (int in_toolkit = 0; in_toolkit < 2 && !part; in_toolkit++) {
    Strings folders = in_toolkit ? toolkit_folders(line) : plan->inputs->folders;
    EACH(folder, folders)
      if (!part) part = device_runtime_in(open_input(plan->inputs, path_in(*folder, "libcudadevrt.a")), id);
    EACH(input, plan->inputs->list)
      if (!part && input->file->archive) part = device_runtime_in(input->file, id);
  }
  if (!part)
    fail("the device link holds a libcudadevrt.a that is not this toolkit's; name the toolkit that made it "
         "with --cudasep-nvcc=PATH");
  explain("adding %s: the device image holds the device runtime", part->object->name);
  adopt_part(plan, part);
  make_plan(plan);
}

static LinkOutcome link_by_nvcc(const DeviceLink *link, Strings flags, NvlinkInputs inputs) {
  const char *output = scratch_alias(link->image ? "image" : "device_link.o");
  static Command nvcc;
  nvcc = (Command){.argv = nvcc_command(), .errors = scratch_path("messages")};
  PUSH(nvcc.environment, format("TMPDIR=%s", scratch_folder()));
  add_all(&nvcc.argv, flags);
  add_all(&nvcc.argv, inputs.files);
  EACH(folder, inputs.folders) PUSH(nvcc.argv, format("-L%s", *folder));
  EACH(library, inputs.libraries) PUSH(nvcc.argv, format("-l%s", *library));
  ADD(&nvcc.argv, "-dlink", "-o", output);
  if (echoing_commands) PUSH(nvcc.argv, "-v");
  bool succeeded = run_command(&nvcc);
  LinkOutcome outcome = {.failed = succeeded ? NULL : &nvcc, .messages = text_of(map_file(nvcc.errors))};
  if (succeeded && link->image) write_file(link->image, map_file(output));
  if (succeeded && !link->image) outcome.object = open_device_link(output);
  return outcome;
}

// As nvcc would list them: the files of its line, temporary objects by their base names.
static const char *ident_of(const DeviceLink *link, const Plan *plan) {
  Strings names = link->host_line ? files_of_kind(link->nvcc_line, ARGUMENT_FILE) : (Strings){0},
          pieces = {0};
  if (!link->host_line)
    EACH(module, plan->modules) PUSH(names, (*module)->object->name);
  EACH(name, names) ADD(&pieces, starts_with(*name, scratch_folder()) ? base_name(*name) : *name, " ");
  const char *ident = join(pieces, "");
  return strlen(ident) < 100000 ? ident : ""; // one argument can be no longer
}

static bool wants_intermediate_files(const NvccLine *line) {
  return has_option(line, "--keep") || has_option(line, "--save-temps") || has_option(line, "--time");
}

static LinkOutcome run_tools(const Plan *plan, const DeviceLink *link, Strings flags, NvlinkInputs inputs) {
  const NvccLine *line = link->nvcc_line;
  const char *threads = option_value(line, "--threads");
  FastLink fast = {.recipe = recipe_for(flags),
                   .inputs = inputs,
                   .ident = ident_of(link, plan),
                   .stem = is_plain_name(link->stem) ? link->stem : "device_link",
                   .job_limit = threads ? strtoul(threads, NULL, 10) : 0,
                   .allows_large_image =
                       has_option(line, "--host-linker-script") || strstr(join(flags, " "), "-mcmodel="),
                   .meanwhile = link->meanwhile};
  bool usable = fast.recipe->understood && !wants_intermediate_files(line);
  size_t code_size = 0;
  EACH(module, plan->modules) {
    fast.is_large = (code_size += (*module)->fatbin.size) >= 1 << 20;
    PUSH(fast.expected_ids, (*module)->id);
    usable &= is_identifier((*module)->id);
  }
  LinkOutcome outcome = usable ? fast_link(&fast) : (LinkOutcome){0};
  if (outcome.object || outcome.failed) return outcome;
  explain("nvcc itself runs the device link: the fast one does not cover these flags, or this toolkit");
  return link_by_nvcc(link, flags, inputs);
}

// nvlink wants an input, even where there is nothing to link.
static const char *empty_object(void) {
  const char *path = scratch_path("empty.o");
  write_draft(draft_new(), path, path);
  return path;
}

static const char *what_was_left_out(const Plan *plan, LinkOutcome outcome) {
  if (strstr(outcome.messages, "SM Arch (") && !settings.allows_missing_arch)
    return "nvlink found an object without code for the architecture, and left its kernels out; compile "
           "every object for the architectures of the link";
  Table listed = {0};
  if (!outcome.object) return NULL;
  EACH(id, outcome.object->object->registered) table_add(&listed, *id, NULL);
  EACH(module, plan->modules)
    if (!table_has(&listed, (*module)->id))
      return format(
          "%s: nvlink passed over its device code; compile it again, with the toolkit that links it",
          (*module)->object->name);
  return NULL;
}

static Attempt attempt_link(const Plan *plan, const DeviceLink *link) {
  Attempt attempt = {.outcome.messages = ""};
  Strings flags = device_link_flags(link->nvcc_line);
  if (plan->modules.count && !has_property(link->nvcc_line, NAMES_ARCH))
    add_all(&flags, infer_architectures(plan->modules, plan->former_codes, &attempt.problem));
  if (needs_device_lto(plan->modules)) PUSH(flags, "-dlto");
  const Recipe *recipe = recipe_for(flags);
  EACH(step, recipe->nvlinks)
    if (!attempt.problem && step->arch) attempt.problem = missing_architecture(plan->modules, step->arch);
  if (attempt.problem) return attempt;

  NvlinkInputs inputs = nvlink_inputs(plan, link->host_line);
  if (!inputs.files.count) PUSH(inputs.files, empty_object());
  EACH(module, plan->modules) explain("device link: %s", (*module)->object->name);
  attempt.outcome = run_tools(plan, link, flags, inputs);
  if (*attempt.outcome.messages)
    EACH(title, inputs.titles.entries)
      attempt.outcome.messages = replace_all(attempt.outcome.messages, title->key, title->value);
  if (!attempt.outcome.failed) attempt.problem = what_was_left_out(plan, attempt.outcome);
  return attempt;
}

static bool has_failed(Attempt attempt) { return attempt.problem || attempt.outcome.failed; }

// nvcc takes every member of an archive. Where those that nothing uses spoil the link, ld's choice is tried.
static bool leave_out_unused_members(Plan *plan) {
  if (!plan->takes_all) return false;
  size_t before = plan->modules.count;
  plan->takes_all = false;
  plan->wanted = (Table){0};
  make_plan(plan);
  return plan->modules.count < before;
}

Part *link_device_code(Plan *plan, const DeviceLink *link) {
  bool narrowed = plan->selection.has_conflict && leave_out_unused_members(plan);
  Attempt attempt = attempt_link(plan, link);
  if (has_failed(attempt) && leave_out_unused_members(plan)) {
    narrowed = true;
    attempt = attempt_link(plan, link);
  }
  fputs(attempt.outcome.messages, stderr);
  if (attempt.problem) fail("%s", attempt.problem);
  if (attempt.outcome.failed) {
    explain_nvlink_errors(attempt.outcome.messages, plan);
    exit_like(attempt.outcome.failed);
  }
  if (narrowed)
    warn("archive members that nothing uses were left out, because the link fails with them; "
         "--cudasep-explain lists what was taken");
  Part *object = attempt.outcome.object;
  if (object)
    EACH(id, object->object->registered)
      if (is_device_runtime(*id) && want_module(plan, *id)) add_device_runtime(plan, link->nvcc_line, *id);
  return object;
}
