#include "link/nvidia/real_compiler.h"

#include "base/file.h"
#include "base/scratch.h"
#include "link/cmdline/words.h"
#include "link/nvidia/dry_run.h"
#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>

// With this option, clang's answer lists the driver's arguments too. GCC's always does.
#define LIST_ARGUMENTS "-frecord-gcc-switches"

// Any other flag may read or write a file of its own: a profile, a plugin, a list, a dump.
static bool is_plain_driver_flag(const char *flag) {
  if (MATCHES_ONE_OF(flag, "-Wp,-[DU]*", "-Wl,*")) return true;
  if (MATCHES_ONE_OF(flag, "-W[ap],*", "-mllvm*", "-fno-profile*", "-fopenmp-*target*")) return false;
  return MATCHES_ONE_OF(
      flag, "-[cxow]", "-[DUIOWLlm]*", "-g", "-g[0-3]", "-ggdb*", "-gdwarf*", "-std=*", "-stdlib=*",
      "-isystem*", "-iquote*", "-idirafter*", "--sysroot=*", "-pthread", "-pedantic*", "-pipe", "-shared*",
      "-dump[bd]*", "--driver-mode=*", "--gcc-toolchain=*", "-f[Pp][Ii][CcEe]", "-fno-*", "-f*-sections",
      "-fvisibility*", "-frandom-seed=*", "-f*-prefix-map=*", "-fopenmp*", "-ffast-math", "-fwrapv",
      "-ffp-contract=*", "-fstrict-*", "-fstack-protector*", "-fstack-clash-protection", "-frtti",
      "-fcf-protection*", "-f*exceptions", "-fomit-frame-pointer", "-f*unwind-tables", "-funroll-loops",
      "-ftree-vectorize", "-fdiagnostics-color*", "-fcolor-diagnostics", "-fmessage-length=*", "-fpermissive",
      "-f*signed-char", "-ftemplate-depth*", "-ffreestanding");
}

static bool is_plain_assembler_flag(const char *flag) {
  return MATCHES_ONE_OF(flag, "-[oWI]", "--64", "-EL", "-m*", "--gdwarf*", "--debug-prefix-map",
                        "--noexecstack");
}

static bool has_only(Strings words, bool (*is_plain)(const char *flag)) {
  return ALL(word, words, *word != '@' && (*word != '-' || is_plain(word)));
}

bool digest_program(Digest *key, const char *path) {
  struct stat status;
  char magic[SELFMAG] = "";
  FILE *file = path && stat(path, &status) == 0 ? fopen(path, "re") : NULL;
  if (!file) return false;
  bool is_binary = fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
  fclose(file);
  digest_number(key, (uint64_t)status.st_size);
  digest_number(key, (uint64_t)status.st_mtim.tv_sec);
  digest_number(key, (uint64_t)status.st_mtim.tv_nsec);
  return is_binary;
}

const char *without_scratch_names(const char *word) {
  const char *folder = strstr(word, scratch_folder());
  if (!folder) return word;
  const char *rest = after(folder, scratch_folder());
  return format("%.*s%s", (int)(folder - word), word,
                without_scratch_names(rest + strspn(rest, "/0123456789")));
}

// Adds a tool's arguments to the key, except for the names of its output and of the driver's temporary files,
// which change with each run and do not get into the object. That includes @files: GCC moves -I options into
// one.
static void digest_tool_command(Digest *key, Strings argv, const char *temporary) {
  EACH(word, argv) {
    if (IS_ONE_OF(word, "-o", "-dumpdir", "-dumpbase", "-record-command-line") && PLACE(word)[1])
      PLACE(word)++;
    else if (*word != '@' && !(temporary && same(word, temporary)))
      digest_text(key, without_scratch_names(word));
  }
}

static Strings without_last(Strings words, const char *unwanted) {
  size_t last = words.count;
  for (size_t i = 0; i < words.count; i++)
    if (same(words.items[i], unwanted)) last = i;
  return FILTER(Strings, word, words, INDEX_IN(words, PLACE(word)) != last);
}

// The answer to -### has a line for each tool, which starts with a space: the compiler proper, and perhaps
// the assembler. Its other lines name the driver's version and build.
static RealCompile read_answer(const char *answer, Strings search_path) {
  RealCompile real = {.is_self_contained = true};
  Strings flags = {0}, compiler = {0};
  EACH(line, split(answer, '\n')) {
    Strings argv = *line == ' ' && line[1] != '(' ? split_words(line, WORDS_SHELL, NULL) : (Strings){0};
    if (starts_with(line, "COLLECT_GCC_OPTIONS="))
      flags = split_words(after(line, "COLLECT_GCC_OPTIONS="), WORDS_SHELL, NULL);
    else if (!argv.count && !starts_with(line, "LIBRARY_PATH="))
      digest_text(&real.identity, without_scratch_names(line));
    if (!argv.count) continue;
    const char *tool = strchr(argv.items[0], '/') ? argv.items[0] : find_file(search_path, argv.items[0]);
    real.is_self_contained &=
        digest_program(&real.identity, tool) && (!compiler.count || has_only(argv, is_plain_assembler_flag));
    digest_tool_command(&real.identity, argv, value_after(compiler, "-o"));
    if (!compiler.count) compiler = argv;
  }
  const char *recorded = value_after(compiler, "-record-command-line");
  real.is_clang = recorded;
  if (recorded) flags = without_last(split_words(recorded, WORDS_GCC, NULL), "-###");
  const char *own_flag = real.is_clang ? "-frecord-command-line" : LIST_ARGUMENTS;
  digest_tool_command(&real.identity, flags, NULL);
  bool has_known_flags =
      contains(flags, own_flag) && has_only(without_last(flags, own_flag), is_plain_driver_flag);
  bool uses_other_files = ANY(word, compiler, MATCHES_ONE_OF(word, "-M*D", "-fplugin*", "-load")) ||
                          environment("DEPENDENCIES_OUTPUT") || environment("SUNPRO_DEPENDENCIES");
  real.is_self_contained &= compiler.count && has_known_flags && !uses_other_files;
  EACH(word, compiler)
    if (MATCHES_ONE_OF(word, "-g*", "-debug-info-kind=*")) real.has_debug_info = !same(word, "-g0");
  return real;
}

// The same compile command, with `flags` in a response file. A wrapper does not look into that, so it takes
// the command for a compile, and adds the flags that it adds to one. The -c goes last, so that these
// questions can be told from real compiles in a wrapper's log.
static Strings with_hidden_flags(Strings argv, const char *output, Strings flags) {
  Strings result = without_last(with_value(argv, "-o", output), "-c");
  ADD(&result, response_file(flags), "-c");
  return result;
}

RealCompile ask_real_compiler(Command compile) {
  compile.argv =
      with_hidden_flags(compile.argv, scratch_path("unwritten.o"), STRINGS("-###", LIST_ARGUMENTS));
  const char *answer = capture_command(&compile), *path = word_with_prefix(compile.environment, "PATH=");
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the wait takes it off the list
  return compile.status ? (RealCompile){0}
                        : read_answer(answer, split(path ? path : environment_or("PATH", ""), ':'));
}

Strings preprocessing_command(const RealCompile *real, Strings argv, const char *output) {
  return with_hidden_flags(argv, output,
                           real->is_clang ? STRINGS("-E", "-Qunused-arguments") : STRINGS("-E"));
}
