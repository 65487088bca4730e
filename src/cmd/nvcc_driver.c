#include "cmd/nvcc_driver.h"

#include "cmd/link_check.h"
#include "link/cmdline/nvcc_to_host.h"
#include "link/cmdline/words.h"
#include "link/compile/compile.h"
#include "link/compile/prefix_map.h"
#include "link/edit_stage.h"
#include "link/link.h"
#include "link/nvidia/lto.h"

typedef enum { STEP_NVCC, STEP_PLAIN_COMPILE, STEP_COMPILE, STEP_DEVICE_LINK, STEP_SEAL, STEP_LINK } Step;

static bool has_linker_suffix(const char *path) { return MATCHES_ONE_OF(path, "*.o", "*.a", "*.so"); }

// Two commands look like links and are none. CMake names a file that does not exist, to read nvcc's settings
// from its answer. Meson has nvcc --run a program that is already linked.
static bool is_no_link_at_all(const NvccLine *line) {
  Strings files = files_of_kind(line, ARGUMENT_FILE);
  return files.count == 1 && !has_linker_suffix(files.items[0]) &&
         (!is_file(files.items[0]) || has_option(line, "--run"));
}

// With -cudart none, nvcc does no device link either.
static bool has_no_runtime(const NvccLine *line) { return option_is(line, "--cudart", "none"); }

static Step classify(const NvccLine *line, const Settings *settings) {
  size_t sources = files_of_kind(line, ARGUMENT_SOURCE).count,
         files = files_of_kind(line, ARGUMENT_FILE).count;

  if (has_property(line, OTHER_PHASE) || option_is(line, "--host-linker-script", "gen-lcs")) return STEP_NVCC;
  if (has_property(line, IMAGE_PHASE) && !has_option(line, "--device-link")) return STEP_NVCC;
  if (has_option(line, "--device-c") || has_option(line, "--device-w") || has_option(line, "--compile")) {
    // nvcc has its own message for a line that makes no sense.
    bool is_sound = sources && !files && (sources == 1 || !has_option(line, "--output-file"));
    bool is_ours = compiles_relocatable(line) || prefix_maps_of(line).count;
    return is_sound && is_ours && !has_option(line, "--device-w") ? STEP_COMPILE : STEP_PLAIN_COMPILE;
  }
  if (!sources && !files && !has_option(line, "--library") && !has_option(line, "--linker-options") &&
      !has_host_syntax(line))
    return STEP_NVCC;
  if (!sources && is_no_link_at_all(line)) return STEP_NVCC;
  if (has_option(line, "--device-link") && (has_option(line, "--no-device-link") || has_no_runtime(line)))
    return STEP_NVCC; // nvcc refuses these together
  if (settings->seal) return STEP_SEAL;
  if (has_option(line, "--device-link")) return STEP_DEVICE_LINK;
  return has_option(line, "--lib") ? STEP_NVCC : STEP_LINK;
}

void forget_flag_variables(void) {
  unsetenv("NVCC_PREPEND_FLAGS");
  unsetenv("NVCC_APPEND_FLAGS");
}

// The command that gives nvcc the user's words as they are, so that its output and status are nvcc's own.
static Strings unchanged(Strings command, const NvccLine *line, Strings words) {
  bool forwards =
      has_option(line, "--forward-unknown-to-host-compiler") || has_option(line, "--forward-unknown-opts");
  if (has_host_syntax(line) && !forwards) PUSH(command, "-forward-unknown-to-host-compiler");
  add_all(&command, within_nvcc_limit(words));
  return command;
}

static _Noreturn void pass_on(Strings command, const NvccLine *line, Strings words) {
  bool uses_temporary_files = is_long_line(words) || contains(command, "--dont-use-profile");
  if (!uses_temporary_files) replace_process(unchanged(command, line, words));
  run_or_exit((Command){.argv = unchanged(command, line, words)});
  exit(0);
}

// The start of a command by which nvcc itself does the line's device link.
static Strings nvcc_for_link(Toolkit *toolkit, const NvccLine *line) {
  if (!asks_for_lto(line) || has_option(line, "--dryrun")) return STRINGS(nvcc_of(toolkit));
  return nvcc_for_lto(toolkit, recipe_for(toolkit, device_link_flags(line)));
}

// An option that cudasep does not know is taken for the host compiler's. It may instead be new in this
// toolkit, so nvcc --help is asked, except for the commonest host options.
static void ask_about_host_flags(Request *request) {
  NvccLine line = {0};
  bool awaits_value = false;
  EACH_REF(given, request->nvcc_line.arguments) {
    Argument argument = *given;
    const char *word = argument.words.items[0], *name = text_before(word, "=");
    bool is_in_doubt =
        argument.kind == ARGUMENT_HOST_FLAG && !MATCHES_ONE_OF(word, "-f[Pp][Ii][CcEe]", "-pthread", "-Wall");
    const char *takes = is_in_doubt ? toolkit_option(request->toolkit, name) : NULL;
    if (takes || (awaits_value && argument.kind == ARGUMENT_FILE)) argument.kind = ARGUMENT_OPTION;
    awaits_value = takes && *takes && same(name, word);
    PUSH(line.arguments, argument);
  }
  request->nvcc_line = line;
}

static Survey survey_nvcc_line(Request request) {
  request.driver = host_compiler(&request.nvcc_line);
  request.words = host_words(&request.nvcc_line);
  if (request.product != PRODUCT_LINKED_FILE) PUSH(request.words, "-shared"); // so that no main is looked for
  return survey_link(request);
}

static void link_device_code_alone(Request *request, Step step) {
  NvccLine *line = &request->nvcc_line;
  if (*request->settings.prefix && step != STEP_SEAL)
    fail("--cudasep-symbol-prefix renames symbols in copies of the objects, which a bare -dlink cannot hand "
         "to the host link; give the option to cudasep-link or to cudasep-cc -shared");
  const char *suffix = has_option(line, "--cubin") ? "cubin" : has_option(line, "--fatbin") ? "fatbin" : "o";
  request->output = output_path(line, step == STEP_SEAL ? "a.a" : format("a_dlink.%s", suffix));
  request->product = step == STEP_SEAL                 ? PRODUCT_SEALED_ARCHIVE
                     : has_property(line, IMAGE_PHASE) ? PRODUCT_DEVICE_IMAGE
                                                       : PRODUCT_DEVICE_LINK;
  // A sealed archive and an image are whole by themselves.
  if (request->product != PRODUCT_DEVICE_LINK && joins(&request->settings))
    request->settings.role = ROLE_PRIVATE;
  compile_sources_for_link(request->toolkit, &request->settings, line, request->output);
  if (has_property(line, NAMES_ARCH)) ask_for_recipe(request->toolkit, device_link_flags(line));
  run_link(survey_nvcc_line(*request));
}

// Whether cudasep must do the link itself, and cannot leave it to nvcc. A program with no relocatable code
// can be left: it has no device link to go wrong, and no other file can override its symbols.
static bool concerns_cudasep(const Survey *survey) {
  const NvccLine *line = &survey->in->request.nvcc_line;
  const Plan *plan = &survey->plan;
  bool has_cuda_source = false;
  EACH(source, files_of_kind(line, ARGUMENT_SOURCE)) {
    if (is_device_file(source)) return true;
    has_cuda_source |= is_cuda_source(line, source);
  }
  EACH(file, files_of_kind(line, ARGUMENT_FILE))
    if (!has_linker_suffix(file)) return true; // nvcc would refuse the suffix
  return has_host_syntax(line) || survey->in->files->problem || plan->modules.count ||
         plan->covered.entries.count || plan->uses_second_names || plan->stores_image ||
         has_large_device_code(plan, NULL) ||
         (has_cuda_source && (compiles_relocatable(line) || asks_for_lto(line))) ||
         (!plan->request.is_program && (has_cuda_source || involves_device_code(plan)));
}

static _Noreturn void run_program(const NvccLine *line, const char *program) {
  Command command = {.argv = STRINGS(path_in(".", program))};
  add_all(&command.argv, forwarded_by(line, "--run-args"));
  run_command(&command);
  exit_like(&command);
}

// From here on cudasep runs the tools itself.
static void take_charge(const NvccLine *line) {
  forget_flag_variables();
  echoing_commands = has_option(line, "--verbose");
}

static void link_in_one_step(Request *request, Strings words) {
  NvccLine *line = &request->nvcc_line;
  Strings nvcc = STRINGS(nvcc_of(request->toolkit));
  request->output = output_path(line, "a.out");
  // -cudart none implies -nodlink, except in a joined file, whose modules no later link would take.
  request->skips_device_link =
      has_option(line, "--no-device-link") || (has_no_runtime(line) && !joins(&request->settings));
  request->uses_temporary_files = is_long_line(words) || asks_for_lto(line);
  Survey survey = survey_nvcc_line(*request);
  if (does_not_link(survey.in->line)) pass_on(nvcc, line, words);
  if (!concerns_cudasep(&survey)) {
    Strings command = unchanged(nvcc_for_link(request->toolkit, line), line, words);
    if (run_unchanged(&survey, command, &request->lessons)) return;
    survey = survey_nvcc_line(*request);
  }
  take_charge(line);
  if (!echoing_commands) ask_for_host_link(request->toolkit, line);
  if (files_of_kind(line, ARGUMENT_SOURCE).count) {
    if (survey.in->files->problem) fail("%s", survey.in->files->problem);
    compile_sources_for_link(request->toolkit, &survey.in->request.settings, line, request->output);
    survey = survey_nvcc_line(*request);
  }
  run_link(survey);
  if (has_option(line, "--run")) run_program(line, request->output);
}

void act_as_nvcc(Settings settings, Strings words) {
  Toolkit toolkit = {.named = settings.nvcc};
  Request request = {.settings = settings,
                     .toolkit = &toolkit,
                     .nvcc_line = read_nvcc_line(words),
                     .through_nvcc = true,
                     .judge_output = check_link};
  const NvccLine *line = &request.nvcc_line;
  Strings nvcc = STRINGS(nvcc_of(&toolkit)); // a missing nvcc is the first thing to say
  ask_about_host_flags(&request);
  Step step = classify(line, &settings);
  switch (step) {
  case STEP_NVCC:
    pass_on(has_option(line, "--relocatable-link") ? nvcc_for_link(&toolkit, line) : nvcc, line, words);
  case STEP_PLAIN_COMPILE:
    pass_on(nvcc_compile_command(&toolkit), line, words);
  case STEP_COMPILE:
    forget_flag_variables();
    compile_sources(&toolkit, &settings, line);
    break;
  case STEP_LINK:
    link_in_one_step(&request, words);
    break;
  default:
    take_charge(line);
    link_device_code_alone(&request, step);
  }
  exit(0);
}
