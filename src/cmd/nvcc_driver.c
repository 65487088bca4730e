#include "cmd/nvcc_driver.h"

#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"
#include "cmd/link_check.h"
#include "link/cmdline/nvcc_to_host.h"
#include "link/cmdline/words.h"
#include "link/nvidia/compile.h"
#include "link/nvidia/recipe.h"
#include "link/passes.h"
#include "link/size_passes.h"
#include <stdlib.h>
#include <string.h>

typedef enum { STEP_NVCC, STEP_PLAIN_COMPILE, STEP_COMPILE, STEP_DEVICE_LINK, STEP_SEAL, STEP_LINK } Step;

static bool has_linker_suffix(const char *path) { return MATCHES_ONE_OF(path, "*.o", "*.a", "*.so"); }

// CMake names a file that is not there, to read nvcc's answer. Meson has nvcc run a finished program.
static bool is_no_link_at_all(const NvccLine *line) {
  Strings files = files_of_kind(line, ARGUMENT_FILE);
  return files.count == 1 && !has_linker_suffix(files.items[0]) &&
         (!is_file(files.items[0]) || has_option(line, "--run"));
}

// For nvcc, this implies -nodlink.
static bool has_no_runtime(const NvccLine *line) {
  const char *runtime = option_value(line, "--cudart");
  return runtime && same(runtime, "none");
}

static Step classify(const NvccLine *line, const Settings *settings) {
  size_t sources = files_of_kind(line, ARGUMENT_SOURCE).count,
         files = files_of_kind(line, ARGUMENT_FILE).count;
  const char *script = option_value(line, "--host-linker-script");
  if (has_property(line, OTHER_PHASE) || (script && same(script, "gen-lcs"))) return STEP_NVCC;
  if (has_property(line, IMAGE_PHASE) && !has_option(line, "--device-link")) return STEP_NVCC;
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
  if (has_option(line, "--device-link") && (has_option(line, "--no-device-link") || has_no_runtime(line)))
    return STEP_NVCC; // it refuses
  if (settings->seal) return STEP_SEAL;
  if (has_option(line, "--device-link")) return STEP_DEVICE_LINK;
  return has_option(line, "--lib") ? STEP_NVCC : STEP_LINK;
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
  add_all(&command, is_long_line(words) ? options_file(words) : words);
  return command;
}

static _Noreturn void pass_on(Strings command, const NvccLine *line, Strings words) {
  if (!is_long_line(words)) replace_process(unchanged(command, line, words));
  run_or_exit((Command){.argv = unchanged(command, line, words)});
  exit(0);
}

// A later toolkit may have an option that looks like a host compiler's.
static void ask_about_host_flags(Link *link) {
  EACH(argument, link->nvcc_line.arguments) {
    const char *word = argument->words.items[0], *name = copy_text(word, strcspn(word, "="));
    if (argument->kind != ARGUMENT_HOST_FLAG || MATCHES_ONE_OF(word, "-f[Pp][Ii][CcEe]", "-pthread", "-Wall"))
      continue;
    const char *takes = toolkit_option(&link->toolkit, name);
    if (!takes) continue;
    argument->kind = ARGUMENT_OPTION;
    if (*takes && same(name, word) && argument[1].kind == ARGUMENT_FILE) argument[1].kind = ARGUMENT_OPTION;
  }
}

static void survey_nvcc_line(Link *link) {
  link->driver = host_compiler(&link->nvcc_line);
  link->words = host_words(&link->nvcc_line);
  if (link->product != PRODUCT_LINKED_FILE) PUSH(link->words, "-shared"); // so that no main is looked for
  survey_link(link);
}

static void link_device_code_alone(Link *link, Step step) {
  NvccLine *line = &link->nvcc_line;
  if (*link->settings.prefix && step != STEP_SEAL)
    fail("--cudasep-symbol-prefix renames symbols in copies of the objects, which a bare -dlink cannot hand "
         "to the host link; give the option to cudasep-link or to cudasep-cc -shared");
  const char *suffix = has_option(line, "--cubin") ? "cubin" : has_option(line, "--fatbin") ? "fatbin" : "o";
  link->output = output_path(line, step == STEP_SEAL ? "a.a" : format("a_dlink.%s", suffix));
  link->product = step == STEP_SEAL                 ? PRODUCT_SEALED_ARCHIVE
                  : has_property(line, IMAGE_PHASE) ? PRODUCT_DEVICE_IMAGE
                                                    : PRODUCT_DEVICE_LINK;
  // A sealed archive and an image are whole by themselves.
  if (link->product != PRODUCT_DEVICE_LINK && joins(&link->settings))
    link->settings.role = role_named("", "private");
  compile_sources_for_link(&link->toolkit, &link->settings, line, link->output);
  if (has_property(line, NAMES_ARCH)) ask_for_recipe(&link->toolkit, device_link_flags(line));
  survey_nvcc_line(link);
  run_link(link);
}

// Whole-program code in a program has no device link to go wrong, and nothing that another file could
// preempt.
static bool concerns_cudasep(const Link *link) {
  const NvccLine *line = &link->nvcc_line;
  const Plan *plan = &link->plan;
  bool has_cuda_source = false;
  Strings sources = files_of_kind(line, ARGUMENT_SOURCE);
  EACH(source, sources) {
    if (is_device_file(*source)) return true;
    has_cuda_source |= is_cuda_source(line, *source);
  }
  Strings files = files_of_kind(line, ARGUMENT_FILE);
  EACH(file, files)
    if (!has_linker_suffix(*file)) return true; // nvcc would refuse the suffix
  return has_host_syntax(line) || link->inputs->problem || plan->modules.count ||
         plan->covered.entries.count || plan->names_kernels || plan->overrides.entries.count ||
         plan->stores_image || has_large_device_code(link) ||
         (has_cuda_source && compiles_relocatable(line)) ||
         (!plan->request.is_program && (has_cuda_source || involves_device_code(plan)));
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

static void link_in_one_step(Link *link) {
  NvccLine *line = &link->nvcc_line;
  if (!echoing_commands) ask_for_host_link(&link->toolkit, line);
  if (files_of_kind(line, ARGUMENT_SOURCE).count) {
    if (link->inputs->problem) fail("%s", link->inputs->problem);
    compile_sources_for_link(&link->toolkit, &link->settings, line, link->output);
    survey_nvcc_line(link);
  }
  run_link(link);
  if (has_option(line, "--run")) run_program(line, link->output);
}

void act_as_nvcc(Settings settings, Strings words) {
  Link link = {.settings = settings,
               .toolkit.named = settings.nvcc,
               .nvcc_line = read_nvcc_line(words),
               .through_nvcc = true,
               .judge_output = check_link};
  const NvccLine *line = &link.nvcc_line;
  Strings nvcc = nvcc_command(&link.toolkit); // a missing nvcc is the first thing to say
  ask_about_host_flags(&link);
  Step step = classify(line, &settings);
  if (step == STEP_NVCC) pass_on(nvcc, line, words);
  if (step == STEP_PLAIN_COMPILE) pass_on(nvcc_compile_command(&link.toolkit), line, words);
  if (step == STEP_LINK) {
    link.output = output_path(line, "a.out");
    // A joined file has no other link to leave its modules to.
    link.skips_device_link =
        has_option(line, "--no-device-link") || (has_no_runtime(line) && !joins(&settings));
    link.uses_temporary_files = is_long_line(words);
    survey_nvcc_line(&link);
    if (does_not_link(&link.line)) pass_on(nvcc, line, words);
    if (!concerns_cudasep(&link) && run_unchanged(&link, unchanged(nvcc, line, words))) exit(0);
    if (link.missed_ids.count) survey_link(&link);
  }
  forget_flag_variables();
  echoing_commands = step != STEP_COMPILE && has_option(line, "--verbose");
  if (step == STEP_COMPILE)
    compile_sources(&link.toolkit, &settings, line);
  else if (step == STEP_LINK)
    link_in_one_step(&link);
  else
    link_device_code_alone(&link, step);
  exit(0);
}
