#include "link/nvidia/recipe.h"

#include "base/file.h"
#include "base/scratch.h"
#include "link/cmdline/words.h"

#define ARGUMENTS_PLACEHOLDER "cudasep_arguments"

static bool read_nvlink(Recipe *recipe, Strings words) {
  NvlinkStep step = {
      .argv = words, .arch = word_with_prefix(words, "--arch="), .output = value_after(words, "-o")};
  PUSH(recipe->nvlinks, step);
  return !recipe->fatbinary.count && step.arch && contains(words, INPUTS_PLACEHOLDER) &&
         word_with_prefix(words, REGISTER_OPTION);
}

// The images must be the nvlinks' outputs, one each and in their order.
static bool read_fatbinary(Recipe *recipe, Strings words) {
  if (recipe->fatbinary.count || !recipe->nvlinks.count) return false;
  NvlinkStep *step = recipe->nvlinks.items, *end = step + recipe->nvlinks.count;
  EACH(word, words) {
    if (!MATCHES_ONE_OF(word, "--image*", "-image*")) {
      PUSH(recipe->fatbinary, word);
      continue;
    }
    while (step < end && !step->output) step++;
    if (step == end || !ends_with(word, format(",file=%s", step->output))) return false;
    (step++)->image = word;
    recipe->images_at = recipe->fatbinary.count;
  }
  while (step < end && !step->output) step++;
  return step == end && word_with_prefix(words, EMBED_OPTION);
}

static bool read_stub(Recipe *recipe, Strings words) {
  // Only NVIDIA's own stub can run such code.
  if (ANY(word, words, MATCHES_ONE_OF(word, "-D__NV_EXTRA_*IZATION=?*"))) return false;
  recipe->stub = words;
  return ANY(word, words, ends_with(word, "/link.stub")) && recipe->fatbinary.count &&
         contains(words, OUTPUT_PLACEHOLDER) && word_with_prefix(words, "-DFATBINFILE=") &&
         word_with_prefix(words, "-DREGISTERLINKBINARYFILE=");
}

// Says whether the step is one that is known, in its known place.
static bool read_step(Recipe *recipe, const DryStep *step) {
  if (step->needs_shell || recipe->stub.count) return false;
  if (same(step->tool, "nvlink")) return read_nvlink(recipe, step->argv);
  return same(step->tool, "fatbinary") ? read_fatbinary(recipe, step->argv) : read_stub(recipe, step->argv);
}

Recipe read_recipe(const char *text) {
  DryRun run = read_dry_run(text);
  Recipe recipe = {.understood = true, .environment = run.environment, .warnings = run.warnings};
  const char *libraries = word_with_prefix(run.environment, "LIBRARIES=");
  Strings words = libraries ? split_words(libraries, WORDS_SHELL, NULL) : (Strings){0};
  EACH(word, words)
    if (starts_with(word, "-L")) PUSH(recipe.folders, word + 2);
  EACH_REF(step, run.steps) recipe.understood &= read_step(&recipe, step);
  recipe.understood &= recipe.stub.count > 0;
  return recipe;
}

typedef struct Question {
  const char *flags;
  Command command;
  Recipe *answer; // once the command has ended
} Question;

static void start_dry_run(Toolkit *toolkit, Question **place, Strings step, Strings flags) {
  Question *run = *place;
  if (run && same(run->flags, join(flags, "\n"))) return;
  if (run) finish_command(&run->command);
  run = NEW(Question);
  *place = run;
  *run = (Question){.flags = join(flags, "\n"), .command.argv = STRINGS(nvcc_of(toolkit))};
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
  Command *asked = &toolkit->host_dry_run->command;
  DryRun run = read_dry_run(finish_command(asked) ? asked->printed : "");
  Command command = {.environment = run.environment};
  Strings words =
      run.steps.count == 1 && !run.steps.items[0].needs_shell ? run.steps.items[0].argv : (Strings){0};
  if (!contains(words, "@" ARGUMENTS_PLACEHOLDER) || !contains(words, OUTPUT_PLACEHOLDER)) return command;
  EACH(word, words) {
    if (same(word, "@" ARGUMENTS_PLACEHOLDER))
      add_all(&command.argv, arguments);
    else if (!same(word, INPUTS_PLACEHOLDER))
      PUSH(command.argv, same(word, OUTPUT_PLACEHOLDER) ? output : word);
  }
  return command;
}

const Recipe *recipe_for(Toolkit *toolkit, Strings flags) {
  ask_for_recipe(toolkit, flags);
  Question *run = toolkit->dry_run;
  if (run->answer) return run->answer;
  bool succeeded = finish_command(&run->command);
  Recipe *recipe = NEW(Recipe);
  run->answer = recipe;
  *recipe = read_recipe(run->command.printed);
  recipe->understood &= succeeded;
  if (!recipe->folders.count) {
    const char *root = folder_of(folder_of(real_path(toolkit->nvcc)));
    ADD(&recipe->folders, path_in(root, "lib64"), path_in(root, "lib"));
  }
  return recipe;
}

Strings device_link_flags(const NvccLine *line) {
  Strings flags = nvcc_flags(line, FOR_COMPILE | HOW_TO_RUN | FOR_HOST | FOR_HOST_LINK);
  add_all(&flags, host_compile_flags(line));
  ADD(&flags, "-Xcompiler", "-fPIC,-fno-lto");
  return flags;
}

bool links_machine_code(const Recipe *recipe) { return ANY_REF(step, recipe->nvlinks, step->image); }

bool optimizes_at_link(const NvlinkStep *step) { return word_with_prefix(step->argv, "-nvvmpath="); }

Strings toolkit_folders(Toolkit *toolkit, const NvccLine *line) {
  return recipe_for(toolkit, device_link_flags(line))->folders;
}

const char *tool_of_toolkit(const Recipe *recipe, const char *name) {
  const char *path = word_with_prefix(recipe->environment, "PATH=");
  const char *found = path ? find_file(split(path, ':'), name) : NULL;
  return found ? found : name;
}
