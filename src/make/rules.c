#include "make/rules.h"

#include "base/file.h"

enum { LONGEST_LIST = 199 };

const char *project_value(const Build *build, const char *variable) {
  return value_of(&build->project->variables, variable);
}

// What expands to `text`.
static const char *make_text(const char *text) {
  text = replace_all(replace_all(replace_all(text, "$", "$$"), "#", "$(cudasep.hash)"), "\n",
                     "$(cudasep.newline)");
  return ends_with(text, "\\") ? format("%s$(strip )", text) : text;
}

void print_line(const char *line) { printf("%s#", line); }

void print_variable(const char *name, const char *value) { print_line(LINE(name, ":=", make_text(value))); }

static const char *state_file(const Build *build, const char *output, const char *suffix) {
  const char *out = build->project->out;
  return format("%s.cudasep/%s%s", out, output + strlen(out), suffix);
}

static bool holds_line(const char *path, const char *line) {
  return is_file(path) && same(file_text(path), format("%s\n", line));
}

// The list of headers is not read with `include`, which would have Make search for a rule to make each list.
void print_step(const Build *build, const char *label, const char *output, const char *prerequisites,
                const char *command) {
  print_variable(format("cudasep.label.%s", output), label);
  print_variable(format("cudasep.command.%s", output), command);
  bool is_current = holds_line(state_file(build, output, ".cmd"), LINE(build->toolchain, command));
  print_line(format("%s: %s ; $(cudasep.recipe)", output, prerequisites));
  if (!is_current)
    print_line(format("%s: cudasep-force", output));
  else if (IS_ONE_OF(label, "CC", "CXX", "NVCC"))
    print_line(format("$(eval $(file <%s))", state_file(build, output, ".d")));
}

const char *depfile_flags(const Build *build, const char *output) {
  return LINE("-MD -MP -MT", output, "-MF", state_file(build, output, ".d"));
}

const char *listed_arguments(const Build *build, const char *name, Strings words,
                             const char **prerequisites) {
  const char *line = join(words, " "), *file = format("%s.cudasep/%s.args", build->project->out, name);
  *prerequisites =
      LINE(join(words_matching(words, "[!-]*"), " "), when(words.count > LONGEST_LIST, file), *prerequisites);
  if (words.count <= LONGEST_LIST) return line;
  print_variable(format("cudasep.words.%s", file), line);
  print_line(format("%s: %s | $(cudasep.state) ; $(cudasep.write_words)", file,
                    when(!holds_line(file, line), "cudasep-force")));
  return format("@%s", file);
}
