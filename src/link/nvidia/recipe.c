#include "link/nvidia/recipe.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "link/cmdline/words.h"
#include <string.h>

#define ARGUMENTS_PLACEHOLDER "cudasep_arguments"

static const char *word_with_prefix(Strings words, const char *prefix) {
  EACH(word, words)
    if (starts_with(*word, prefix)) return *word + strlen(prefix);
  return NULL;
}

static void read_setting(Recipe *recipe, const char *line) {
  PUSH(recipe->environment, line);
  const char *libraries = after(line, "LIBRARIES=");
  Strings words = libraries ? split_words(libraries, WORDS_SHELL, NULL) : (Strings){0};
  EACH(word, words)
    if (starts_with(*word, "-L")) PUSH(recipe->folders, *word + 2);
}

static bool read_nvlink(Recipe *recipe, Strings words) {
  NvlinkStep step = {.argv = words, .arch = word_with_prefix(words, "--arch=")};
  EACH(word, words)
    if (same(*word, "-o")) step.output = word[1];
  PUSH(recipe->nvlinks, step);
  return !recipe->fatbinary.count && step.arch && contains(words, INPUTS_PLACEHOLDER) &&
         word_with_prefix(words, REGISTER_OPTION);
}

// The images must be the nvlinks' outputs, one each and in their order.
static bool read_fatbinary(Recipe *recipe, Strings words) {
  if (recipe->fatbinary.count || !recipe->nvlinks.count) return false;
  NvlinkStep *step = recipe->nvlinks.items, *end = step + recipe->nvlinks.count;
  EACH(word, words) {
    if (!MATCHES_ONE_OF(*word, "--image*", "-image*")) {
      PUSH(recipe->fatbinary, *word);
      continue;
    }
    while (step < end && !step->output) step++;
    if (step == end || !ends_with(*word, format(",file=%s", step->output))) return false;
    (step++)->image = *word;
    recipe->images_at = recipe->fatbinary.count;
  }
  while (step < end && !step->output) step++;
  return step == end && word_with_prefix(words, EMBED_OPTION);
}

static bool read_stub(Recipe *recipe, Strings words) {
  bool is_stub = false;
  EACH(word, words) is_stub |= ends_with(*word, "/link.stub");
  recipe->stub = words;
  return is_stub && recipe->fatbinary.count && contains(words, OUTPUT_PLACEHOLDER) &&
         word_with_prefix(words, "-DFATBINFILE=") && word_with_prefix(words, "-DREGISTERLINKBINARYFILE=");
}

static bool needs_shell(const char *line) { return strpbrk(line, "`$|;&<>"); }
static bool is_setting(const char *line) { return line[strcspn(line, " \"=")] == '='; }

// Says whether the step is one that is known, in its known place.
static bool read_step(Recipe *recipe, const char *line) {
  Strings words = split_words(line, WORDS_SHELL, NULL);
  if (!words.count || needs_shell(line)) return false;
  const char *tool = base_name(words.items[0]);
  if (same(tool, "rm")) return true;
  if (recipe->stub.count) return false;
  if (same(tool, "nvlink")) return read_nvlink(recipe, words);
  return same(tool, "fatbinary") ? read_fatbinary(recipe, words) : read_stub(recipe, words);
}

Recipe read_recipe(const char *text) {
  Recipe recipe = {.understood = true};
  Strings lines = split(text, '\n'), warnings = {0};
  EACH(line, lines) {
    const char *step = after(*line, "#$ ");
    if (!step)
      ADD(&warnings, *line, "\n");
    else if (is_setting(step))
      read_setting(&recipe, step);
    else
      recipe.understood &= read_step(&recipe, step);
  }
  recipe.understood &= recipe.stub.count > 0;
  recipe.warnings = join(warnings, "");
  return recipe;
}

// The shell would look the tool up on nvcc's PATH, which has the toolkit first.
static void locate_tool(const Recipe *recipe, Strings argv) {
  const char *path = word_with_prefix(recipe->environment, "PATH=");
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a command has a name
  const char *tool = path && !strchr(argv.items[0], '/') ? find_file(split(path, ':'), argv.items[0]) : NULL;
  if (tool) argv.items[0] = tool;
}

// nvcc sets some variables twice; the last value holds.
static Strings latest_settings(Strings settings) {
  Strings latest = {0};
  for (size_t i = settings.count; i--;) {
    const char *setting = settings.items[i];
    if (!word_with_prefix(latest, copy_text(setting, strcspn(setting, "=") + 1))) PUSH(latest, setting);
  }
  return latest;
}

typedef struct DryRun {
  const char *flags;
  Command command;
  Recipe *answer; // once the command has ended
} DryRun;

static void start_dry_run(Toolkit *toolkit, DryRun **place, Strings step, Strings flags) {
  DryRun *run = *place;
  if (run && same(run->flags, join(flags, "\n"))) return;
  if (run) finish_command(&run->command);
  run = *place = NEW(DryRun);
  *run = (DryRun){.flags = join(flags, "\n"), .command.argv = nvcc_command(toolkit)};
  Command *nvcc = &run->command;
  nvcc->captures = CAPTURE_ALL;
  ADD(&nvcc->environment, "NVCC_PREPEND_FLAGS=", "NVCC_APPEND_FLAGS="); // they are among `flags`
  PUSH(nvcc->environment, format("TMPDIR=%s", scratch_folder()));
  ADD(&nvcc->argv, "--dryrun", INPUTS_PLACEHOLDER, "-o", (OUTPUT_PLACEHOLDER));
  add_all(&nvcc->argv, step);
  add_all(&nvcc->argv, flags);
  start_command(nvcc);
}

void ask_for_recipe(Toolkit *toolkit, Strings flags) {
  start_dry_run(toolkit, &toolkit->dry_run,
                split("-dlink -L" FOLDERS_PLACEHOLDER " -l" LIBRARIES_PLACEHOLDER, ' '), flags);
}

void ask_for_host_link(Toolkit *toolkit, const NvccLine *line) {
  start_dry_run(toolkit, &toolkit->host_dry_run,
                split("-nodlink -Wno-deprecated-gpu-targets -Xcompiler @" ARGUMENTS_PLACEHOLDER, ' '),
                nvcc_flags(line, FOR_COMPILE | FOR_HOST | HOW_TO_RUN));
}

Command host_link_command(Toolkit *toolkit, const NvccLine *line, Strings arguments, const char *output) {
  ask_for_host_link(toolkit, line);
  Recipe recipe = {0};
  Strings steps = {0}, lines = finish_command(&toolkit->host_dry_run->command)
                                   ? split(toolkit->host_dry_run->command.printed, '\n')
                                   : steps;
  EACH(each, lines) {
    const char *step = after(*each, "#$ ");
    if (step && is_setting(step))
      read_setting(&recipe, step);
    else if (step)
      PUSH(steps, step);
  }
  Command command = {.environment = latest_settings(recipe.environment)};
  Strings words = steps.count == 1 && !needs_shell(steps.items[0])
                      ? split_words(steps.items[0], WORDS_SHELL, NULL)
                      : (Strings){0};
  if (!contains(words, "@" ARGUMENTS_PLACEHOLDER) || !contains(words, OUTPUT_PLACEHOLDER)) return command;
  EACH(word, words) {
    if (same(*word, "@" ARGUMENTS_PLACEHOLDER))
      add_all(&command.argv, arguments);
    else if (!same(*word, INPUTS_PLACEHOLDER))
      PUSH(command.argv, same(*word, OUTPUT_PLACEHOLDER) ? output : *word);
  }
  recipe.environment = command.environment;
  locate_tool(&recipe, command.argv);
  return command;
}

const Recipe *recipe_for(Toolkit *toolkit, Strings flags) {
  ask_for_recipe(toolkit, flags);
  DryRun *run = toolkit->dry_run;
  if (run->answer) return run->answer;
  bool succeeded = finish_command(&run->command);
  Recipe *recipe = run->answer = NEW(Recipe);
  *recipe = read_recipe(run->command.printed);
  recipe->understood &= succeeded;
  recipe->environment = latest_settings(recipe->environment);
  if (!recipe->folders.count) {
    const char *root = folder_of(folder_of(real_path(toolkit->nvcc)));
    ADD(&recipe->folders, path_in(root, "lib64"), path_in(root, "lib"));
  }
  if (!recipe->understood) return recipe;
  EACH(step, recipe->nvlinks) locate_tool(recipe, step->argv);
  locate_tool(recipe, recipe->fatbinary);
  locate_tool(recipe, recipe->stub);
  return recipe;
}

Strings device_link_flags(const NvccLine *line) {
  Strings flags = nvcc_flags(line, FOR_COMPILE | HOW_TO_RUN | FOR_HOST | FOR_HOST_LINK);
  add_all(&flags, host_compile_flags(line));
  ADD(&flags, "-Xcompiler", "-fPIC,-fno-lto");
  return flags;
}

Strings toolkit_folders(Toolkit *toolkit, const NvccLine *line) {
  return recipe_for(toolkit, device_link_flags(line))->folders;
}
