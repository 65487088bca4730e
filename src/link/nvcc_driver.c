#include "link/nvcc_driver.h"

#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "link/binding.h"
#include "link/compile.h"
#include "link/edits.h"
#include "link/host_link.h"
#include "link/nvcc_to_host.h"
#include "link/recipe.h"
#include "link/record.h"
#include "link/seal.h"
#include "link/settings.h"
#include "link/toolkit.h"
#include "model/constructors.h"
#include <stdlib.h>

typedef enum { STEP_NVCC, STEP_PLAIN_COMPILE, STEP_COMPILE, STEP_DEVICE_LINK, STEP_SEAL, STEP_LINK } Step;

static bool has_linker_suffix(const char *path) { return MATCHES_ONE_OF(path, "*.o", "*.a", "*.so"); }

// CMake names a file that is not there, to read nvcc's answer. Meson has nvcc run a finished program.
static bool is_no_link_at_all(const NvccLine *line) {
  Strings files = files_of_kind(line, ARGUMENT_FILE);
  return files.count == 1 && !has_linker_suffix(files.items[0]) &&
         (!is_file(files.items[0]) || has_option(line, "--run"));
}

static Step classify(const NvccLine *line) {
  size_t sources = files_of_kind(line, ARGUMENT_SOURCE).count,
         files = files_of_kind(line, ARGUMENT_FILE).count;
  const char *script = option_value(line, "--host-linker-script");
  if (has_property(line, OTHER_PHASE) || (script && same(script, "gen-lcs"))) return STEP_NVCC;
  if (has_option(line, "--device-c") || has_option(line, "--device-w") || has_option(line, "--compile")) {
    // nvcc has its own message for a line that makes no sense.
    bool is_sound = sources && !files && (sources == 1 || !has_option(line, "--output-file"));
    return is_sound && compiles_relocatable(line) && !has_option(line, "--device-w") ? STEP_COMPILE
                                                                                     : STEP_PLAIN_COMPILE;
  }
  if (!sources && !files && !has_option(line, "--library") && !has_option(line, "--linker-options") &&
      !has_host_syntax(line))
    return STEP_NVCC;
  if (!sources && is_no_link_at_all(line)) return STEP_NVCC;
  if (settings.seal) return STEP_SEAL;
  if (has_option(line, "--device-link")) return STEP_DEVICE_LINK;
  return has_option(line, "--lib") || has_property(line, IMAGE_PHASE) ? STEP_NVCC : STEP_LINK;
}

void forget_flag_variables(void) {
  unsetenv("NVCC_PREPEND_FLAGS");
  unsetenv("NVCC_APPEND_FLAGS");
}

// The user's own words, and so nvcc's own output, status and signals.
static Strings unchanged(Strings command, const NvccLine *line, Strings words) {
  bool forwards =
      has_option(line, "--forward-unknown-to-host-compiler") || has_option(line, "--forward-unknown-opts");
  if (has_host_syntax(line) && !forwards) PUSH(command, "-forward-unknown-to-host-compiler");
  add_all(&command, words);
  return command;
}

static Plan plan_without_host_link(HostLine *host_line, const NvccLine *line, const char *output) {
  Strings words = host_words(line);
  PUSH(words, "-shared");
  *host_line = read_host_line(host_compiler(line), words);
  Plan plan = {.inputs = read_inputs(host_line, line), .takes_all = true};
  if (plan.inputs->problem) fail("%s", plan.inputs->problem);
  refuse_to_overwrite_input(plan.inputs, output);
  make_plan(&plan);
  return plan;
}

static void write_device_link(Plan *plan, DeviceLink link, const char *staged, const char *output) {
  Analysis analysis = {.plan = plan};
  link.meanwhile = (Meanwhile){analyse, &analysis};
  Part *object = link_device_code(plan, &link);
  edit_registration(object, plan, &(Strings){0});
  bind_by_mention(reach_of(&analysis), object->draft);
  if (reach_of(&analysis)->initializer_reaches)
    EACH(part, plan->selection.objects)
      if (registers_late((*part)->object))
        explain("%s: registers after static initializers, which cannot launch; compile it with cudasep-cc",
                (*part)->object->name);
  write_record(object->draft, plan->selection.objects);
  write_draft(object->draft, staged, output);
}

static void device_link(NvccLine *line, Step step) {
  if (*settings.prefix && step != STEP_SEAL)
    fail("--cudasep-symbol-prefix renames symbols in copies of the objects, which a bare -dlink cannot hand "
         "to the host link; give the option to cudasep-link or to cudasep-cc -shared");
  const char *suffix = has_option(line, "--cubin") ? "cubin" : has_option(line, "--fatbin") ? "fatbin" : "o";
  const char *output = output_path(line, step == STEP_SEAL ? "a.a" : format("a_dlink.%s", suffix));
  compile_sources_for_link(line, output);
  if (has_property(line, NAMES_ARCH)) ask_for_recipe(device_link_flags(line));
  HostLine host_line;
  Plan plan = plan_without_host_link(&host_line, line, output);
  DeviceLink link = {.nvcc_line = line, .host_line = &host_line, .stem = without_suffix(base_name(output))};
  const char *staged = stage_output(output);
  if (step == STEP_SEAL) {
    write_sealed_archive(&plan, &link, staged);
  } else if (has_property(line, IMAGE_PHASE)) {
    link.image = staged;
    link_device_code(&plan, &link);
  } else {
    write_device_link(&plan, link, staged, output);
  }
  publish_output(staged, output);
}

static HostLink host_link_for(const NvccLine *line) {
  return (HostLink){.driver = host_compiler(line),
                    .words = host_words(line),
                    .output = output_path(line, "a.out"),
                    .nvcc_line = line,
                    .through_nvcc = true,
                    .adds_device_link = !has_option(line, "--no-device-link")};
}

// Whole-program code in a program has no device link to go wrong, and nothing that another file could
// preempt.
static bool concerns_cudasep(const NvccLine *line, const Survey *survey) {
  const Plan *plan = &survey->plan;
  bool has_cuda_source = false;
  Strings sources = files_of_kind(line, ARGUMENT_SOURCE);
  EACH(source, sources) {
    if (is_device_file(*source)) return true;
    has_cuda_source |= is_cuda_source(line, *source);
  }
  Strings files = files_of_kind(line, ARGUMENT_FILE);
  EACH(file, files)
    if (!has_linker_suffix(*file)) return true; // nvcc would refuse the suffix
  return has_host_syntax(line) || plan->inputs->problem || plan->modules.count ||
         plan->covered.entries.count || (has_cuda_source && compiles_relocatable(line)) ||
         (!plan->is_program && (has_cuda_source || involves_device_code(plan)));
}

static _Noreturn void run_program(const NvccLine *line, const char *program) {
  Command command = {0};
  PUSH(command.argv, path_in(".", program));
  EACH(argument, line->arguments)
    if (argument->option && same(argument->option->name, "--run-args"))
      add_all(&command.argv, forwarded_words(argument->value));
  run_command(&command);
  exit_like(&command);
}

static void link_in_one_step(NvccLine *line, Survey *survey) {
  HostLink link = host_link_for(line);
  if (files_of_kind(line, ARGUMENT_SOURCE).count) {
    if (survey->plan.inputs->problem) fail("%s", survey->plan.inputs->problem);
    compile_sources_for_link(line, link.output);
    link = host_link_for(line);
    survey = survey_link(&link);
  }
  run_host_link(&link, survey);
  if (has_option(line, "--run")) run_program(line, link.output);
}

void act_as_nvcc(Strings words) {
  NvccLine line = read_nvcc_line(words);
  Step step = classify(&line);
  if (step == STEP_NVCC) replace_process(unchanged(nvcc_command(), &line, words));
  if (step == STEP_PLAIN_COMPILE) replace_process(unchanged(nvcc_compile_command(), &line, words));
  nvcc_command(); // a missing nvcc is the first thing to say
  Survey *survey = NULL;
  if (step == STEP_LINK) {
    HostLink link = host_link_for(&line);
    survey = survey_link(&link);
    if (!concerns_cudasep(&line, survey))
      run_unchanged(unchanged(nvcc_command(), &line, words), survey, link.output);
  }
  forget_flag_variables();
  echoing_commands = step != STEP_COMPILE && has_option(&line, "--verbose");
  if (step == STEP_COMPILE)
    compile_sources(&line);
  else if (step == STEP_LINK)
    link_in_one_step(&line, survey);
  else
    device_link(&line, step);
  exit(0);
}
