#include "link/nvidia/dry_run.h"

#include "link/cmdline/words.h"

const char *word_with_prefix(Strings words, const char *prefix) {
  EACH(word, words)
    if (starts_with(word, prefix)) return word + strlen(prefix);
  return NULL;
}

const char *value_after(Strings argv, const char *option) {
  for (size_t i = argv.count; i-- > 1;)
    if (same(argv.items[i - 1], option)) return argv.items[i];
  return NULL;
}

Strings with_value(Strings argv, const char *option, const char *value) {
  Strings copy = strings_from(argv, 0);
  for (size_t i = 1; i < argv.count; i++)
    if (same(argv.items[i - 1], option)) copy.items[i] = value;
  return copy;
}

static void set_variable(Strings *environment, const char *setting) {
  const char *name = copy_text(setting, strcspn(setting, "=") + 1);
  EACH(earlier, *environment) {
    if (!starts_with(earlier, name)) continue;
    *PLACE(earlier) = setting;
    return;
  }
  PUSH(*environment, setting);
}

static void add_step(DryRun *run, const char *line) {
  const char *cicc_folder = word_with_prefix(run->environment, "CICC_PATH=");
  if (cicc_folder && starts_with(line, "\"$CICC_PATH/"))
    line = format("\"%s%s", cicc_folder, after(line, "\"$CICC_PATH"));
  Strings argv = split_words(line, WORDS_SHELL, NULL);
  if (argv.count == 2 && same(argv.items[0], "rm")) PUSH(run->temporaries, argv.items[1]);
  if (!argv.count || same(argv.items[0], "rm")) return;
  const char *path = word_with_prefix(run->environment, "PATH=");
  const char *found = path && !strchr(argv.items[0], '/') ? find_file(split(path, ':'), argv.items[0]) : NULL;
  if (found) argv.items[0] = found;
  PUSH(run->steps, (DryStep){argv, base_name(argv.items[0]), strpbrk(line, "`$|;&<>") != NULL});
}

DryRun read_dry_run(const char *text) {
  DryRun run = {0};
  Strings lines = split(text, '\n'), warnings = {0};
  EACH(line, lines) {
    const char *step = after(line, "#$ ");
    if (!step)
      ADD(&warnings, line, "\n");
    else if (step[strcspn(step, " \"=")] == '=')
      set_variable(&run.environment, step);
    else
      add_step(&run, step);
  }
  run.warnings = join(warnings, "");
  return run;
}
