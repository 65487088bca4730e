#include "link/host/driver.h"

#include "base/scratch.h"
#include "base/spawn.h"
#include "link/cmdline/words.h"

#define MARKER "--cudasep-line"

// Runs the driver with -###, which prints its commands and runs none. If the driver is a script over nvcc,
// NVCC_APPEND_FLAGS makes that a dry run too.
static const char *dry_run(Strings driver, Strings arguments, const char *temporary_folder) {
  Command question = {0};
  add_all(&question.argv, driver);
  PUSH(question.argv, "-###");
  if (is_long_line(arguments))
    PUSH(question.argv, response_file(arguments));
  else
    add_all(&question.argv, arguments);
  ADD(&question.environment, "NVCC_APPEND_FLAGS=--dryrun", "LC_ALL=C", INSIDE_LINK "=1");
  if (temporary_folder) PUSH(question.environment, format("TMPDIR=%s", temporary_folder));
  return capture_command(&question);
}

// gcc and clang start each command with a space.
static Commands commands_in(const char *answer) {
  Commands commands = {0};
  EACH(line, split(answer, '\n')) {
    Strings words = *line == ' ' ? split_words(line, WORDS_SHELL, NULL) : (Strings){0};
    if (words.count > 1) PUSH(commands, words);
  }
  return commands;
}

Commands commands_of_driver(Strings driver, Strings arguments) {
  return commands_in(dry_run(driver, arguments, scratch_folder()));
}

static bool is_the_systems(const Item *item) {
  return item->name
             ? MATCHES_ONE_OF(item->value, "gcc*", "[cm]", "*c++*", "pthread", "gomp", "omp", "gfortran",
                              "quadmath", "*san", "gcov", "unwind", "dl", "rt")
             : MATCHES_ONE_OF(base_name(item->value), "*crt*.o", "libclang_rt.*", "lib*san*", "libgcov.a");
}

static bool bears_on_inputs(const Item *item) {
  if (!item->name || same(item->name, "l"))
    return !is_the_systems(item) && (item->name || is_file(item->value));
  return MATCHES_ONE_OF(item->name, "*as-needed", "*whole-archive", "Bstatic", "Bdynamic", "*-group",
                        "p*-state", "[ur]", "shared", "soname", "sysroot", "wrap");
}

static Strings options_of(const HostLine *line) {
  Strings options = {0};
  EACH_REF(item, line->items)
    if (item->name && !item->for_linker && !IS_ONE_OF(item->name, "l", "o", "x", "u", "v", "offload-link"))
      add_all(&options, item->words);
  ADD(&options, "-Wl," MARKER, "-o", "/dev/null");
  return options;
}

static void read_link_command(DriverAnswer *answer, const HostLine *line, Strings command) {
  HostLine link = read_host_line(STRINGS("ld"), strings_from(command, 1));
  HostLine *side = &answer->before;
  answer->linker = find_item(&link, "fuse-ld") ? linker_name(&link) : command.items[0];
  EACH_REF(item, link.items) {
    if (IS_OPTION(item, after(MARKER, "--"))) {
      side = &answer->after;
      EACH_REF(own, line->items)
        if (own->for_linker && IS_OPTION(own, "L")) PUSH(answer->folders, own->value);
    } else if (IS_OPTION(item, "L")) {
      PUSH(answer->folders, item->value);
    } else if (bears_on_inputs(item)) {
      remove_item(&link, item);
      PUSH(side->items, *item);
    }
  }
}

DriverAnswer ask_driver(const HostLine *line) {
  DriverAnswer answer = {0};
  if (line->is_ld) return answer;
  const char *text = dry_run(line->driver, options_of(line), NULL), *compiler = strstr(text, "COLLECT_GCC=");
  if (compiler) answer.compiler = text_before(strchr(compiler, '=') + 1, "\n");
  answer.runs_nvcc = strstr(text, "#$ _HERE_=") || strstr(text, "nvcc fatal");
  EACH_REF(command, commands_in(text))
    if (contains(*command, MARKER)) read_link_command(&answer, line, *command);
  return answer;
}

void add_drivers_items(HostLine *line, const DriverAnswer *answer) {
  HostLine all = {line->driver, line->is_ld, answer->linker, {0}};
  PUSH_ALL(all.items, answer->before.items);
  PUSH_ALL(all.items, line->items);
  PUSH_ALL(all.items, answer->after.items);
  *line = all;
}
