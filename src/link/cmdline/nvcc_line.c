#include "link/cmdline/nvcc_line.h"

#include "link/cmdline/words.h"
#include <unistd.h>

static bool is_linker_flag(const char *word) {
  return MATCHES_ONE_OF(word, "-Wl,*", "-z", "-u", "-rdynamic", "-pie", "-no-pie", "-s", "-static*",
                        "-nostdlib*", "-nostartfiles", "-nodefaultlibs", "-fuse-ld=*", "--whole-archive",
                        "--no-whole-archive", "--start-group", "--end-group", "--as-needed",
                        "--no-as-needed");
}

static bool is_host_flag(const char *word) {
  return !starts_with(word, "-forward-") &&
         MATCHES_ONE_OF(word, "-f?*", "-W?*", "-m?*", "-g?*", "-pthread", "-pipe", "-pedantic*", "--coverage",
                        "--sysroot=*");
}

bool is_device_file(const char *source) {
  return MATCHES_ONE_OF(source, "*.cubin", "*.fatbin", "*.ptx", "*.ltoir");
}

static bool has_source_suffix(const char *path) {
  return is_device_file(path) ||
         MATCHES_ONE_OF(path, "*.cu", "*.c", "*.cc", "*.cpp", "*.cxx", "*.cup", "*.i", "*.ii");
}

// Reads the argument that starts with `word`, and says how many words it has.
static size_t read_argument(const char *word, const char *next, Argument *argument) {
  if (*word != '-' || !word[1]) {
    *argument = (Argument){.kind = has_source_suffix(word) ? ARGUMENT_SOURCE : ARGUMENT_FILE, .value = word};
    return 1;
  }
  argument->option = find_nvcc_option(word, &argument->value);
  if (argument->option) {
    if (argument->value || !(argument->option->properties & TAKES_VALUE) || !next) return 1;
    argument->value = next;
    return 2;
  }
  if (is_linker_flag(word)) {
    argument->kind = ARGUMENT_LINKER_FLAG;
    return IS_ONE_OF(word, "-z", "-u") && next ? 2 : 1;
  }
  if (is_host_flag(word)) {
    argument->kind = ARGUMENT_HOST_FLAG;
    return 1;
  }
  // An option of another toolkit: a word after it that is no file must be its value.
  return next && *next != '-' && access(next, F_OK) != 0 && !has_source_suffix(next) ? 2 : 1;
}

static void add_words(NvccLine *line, Strings words, unsigned depth) {
  for (size_t i = 0; i < words.count;) {
    Argument argument = {0};
    size_t end = i + read_argument(words.items[i], words.items[i + 1], &argument);
    for (; i < end; i++) PUSH(argument.words, words.items[i]);
    if (argument.option && argument.option->properties & TAKES_VALUE && !argument.value)
      fail("%s needs a value after it", argument.words.items[0]);
    if (argument.option && same(argument.option->name, "--options-file")) {
      EACH(file, split(argument.value, ',')) add_words(line, read_words(file, WORDS_NVCC, depth), depth + 1);
    } else {
      PUSH(line->arguments, argument);
    }
  }
}

static void add_variable(NvccLine *line, const char *name) {
  if (environment(name)) add_words(line, split_words(environment(name), WORDS_ENVIRONMENT, name), 0);
}

// -x makes every file a source, whatever its suffix, except for objects and libraries.
static NvccLine with_files_as_sources(const NvccLine *line) {
  NvccLine result = {0};
  EACH_REF(given, line->arguments) {
    Argument argument = *given;
    if (argument.kind == ARGUMENT_FILE && !MATCHES_ONE_OF(argument.value, "*.o", "*.a", "*.so", "*.so.*"))
      argument.kind = ARGUMENT_SOURCE;
    PUSH(result.arguments, argument);
  }
  return result;
}

NvccLine read_nvcc_line(Strings words) {
  NvccLine line = {0};
  add_variable(&line, "NVCC_PREPEND_FLAGS");
  add_words(&line, words, 0);
  add_variable(&line, "NVCC_APPEND_FLAGS");
  return has_option(&line, "--x") ? with_files_as_sources(&line) : line;
}

static bool is_option(const Argument *argument, const char *name) {
  return argument->option && same(argument->option->name, name);
}

static bool is_option_with(const Argument *argument, unsigned properties) {
  return argument->option && argument->option->properties & properties;
}

bool has_option(const NvccLine *line, const char *name) {
  return ANY_REF(argument, line->arguments, is_option(argument, name));
}

Strings option_values(const NvccLine *line, const char *name) {
  Strings values = {0};
  EACH_REF(argument, line->arguments)
    if (is_option(argument, name)) PUSH(values, argument->value);
  return values;
}

const char *option_value(const NvccLine *line, const char *name) {
  Strings values = option_values(line, name);
  return values.count ? LAST(values) : NULL;
}

bool option_is(const NvccLine *line, const char *name, const char *value) {
  const char *given = option_value(line, name);
  return given && same(given, value);
}

Strings forwarded_by(const NvccLine *line, const char *name) {
  Strings words = {0};
  EACH(value, option_values(line, name)) add_all(&words, forwarded_words(value));
  return words;
}

bool keeps_files(const NvccLine *line) {
  return has_option(line, "--keep") || has_option(line, "--save-temps");
}

size_t thread_limit(const NvccLine *line) {
  const char *threads = option_value(line, "--threads");
  return threads ? strtoul(threads, NULL, 10) : 0;
}

bool has_property(const NvccLine *line, unsigned property) {
  return ANY_REF(argument, line->arguments, is_option_with(argument, property));
}

NvccLine without_option(const NvccLine *line, const char *name) {
  NvccLine rest = {0};
  EACH_REF(argument, line->arguments)
    if (!is_option(argument, name)) PUSH(rest.arguments, *argument);
  return rest;
}

bool needs_nvcc_itself(const NvccLine *line) {
  return ANY_REF(argument, line->arguments,
                 argument->kind == ARGUMENT_OPTION &&
                     (!argument->option || argument->option->properties & NVCC_ALONE));
}

Strings files_of_kind(const NvccLine *line, ArgumentKind kind) {
  Strings files = {0};
  EACH_REF(argument, line->arguments)
    if (argument->kind == kind) PUSH(files, argument->value);
  return files;
}

bool is_cuda_source(const NvccLine *line, const char *source) {
  const char *language = option_value(line, "--x");
  return language ? same(language, "cu") : MATCHES_ONE_OF(source, "*.cu", "*.cup");
}

bool compiles_relocatable(const NvccLine *line) {
  return has_option(line, "--device-c") || option_is(line, "--relocatable-device-code", "true");
}

bool asks_for_lto(const NvccLine *line) {
  return has_option(line, "--dlink-time-opt") || has_option(line, "--lto");
}

const char *output_path(const NvccLine *line, const char *by_default) {
  const char *name = option_value(line, "--output-file"), *folder = option_value(line, "--output-directory");
  if (name) return name;
  return folder ? path_in(folder, by_default) : by_default;
}

const char *kept_path(const NvccLine *line, const char *name) {
  const char *folder = option_value(line, "--keep-dir");
  if (!keeps_files(line)) return NULL;
  return folder ? path_in(folder, name) : name;
}

Strings nvcc_flags(const NvccLine *line, unsigned without) {
  Strings flags = {0};
  EACH_REF(argument, line->arguments) {
    if (argument->kind == ARGUMENT_HOST_FLAG && !(without & FOR_HOST))
      ADD(&flags, "-Xcompiler", replace_all(argument->words.items[0], ",", "\\,"));
    if (argument->kind == ARGUMENT_OPTION && !is_option_with(argument, without | INTERPRETED))
      add_all(&flags, argument->words);
  }
  return flags;
}

// Adds the words that are meant for compiling. Those for linking are left out: on a compile they draw a
// warning, which -Werror makes an error. So are words that nvcc's shell would interpret.
static void add_compile_words(Strings *flags, Strings words) {
  for (size_t i = 0; i < words.count; i++) {
    const char *word = words.items[i];
    if (IS_ONE_OF(word, "-Xlinker", "-z", "-u", "-L", "-l", "-T", "-rpath") && i + 1 < words.count) {
      i++; // its value
      continue;
    }
    if (is_linker_flag(word) ||
        MATCHES_ONE_OF(word, "-shared*", "-[lL]*", "*[`$|;&<>\"'\\\\()]*", "*.[oa]", "*.so", "*.so.*"))
      continue;
    const char *escaped = replace_all(word, ",", "\\,");
    ADD(flags, "-Xcompiler", strchr(word, ' ') ? format("\\\"%s\\\"", escaped) : escaped);
  }
}

Strings host_compile_flags(const NvccLine *line) {
  Strings flags = {0};
  EACH_REF(argument, line->arguments) {
    if (argument->kind == ARGUMENT_HOST_FLAG) add_compile_words(&flags, argument->words);
    if (is_option(argument, "--compiler-options"))
      add_compile_words(&flags, forwarded_words(argument->value));
  }
  return flags;
}

enum { DEVICE_CODE_FLAG = NAMES_ARCH | SHAPES_IMAGE };

Strings device_code_flags(const NvccLine *line, unsigned without) {
  Strings flags = {0};
  EACH_REF(argument, line->arguments)
    if (is_option_with(argument, DEVICE_CODE_FLAG) && !is_option_with(argument, without))
      add_all(&flags, argument->words);
  return flags;
}

NvccLine without_device_code_flags(const NvccLine *line) {
  NvccLine rest = {0};
  EACH_REF(argument, line->arguments)
    if (!is_option_with(argument, DEVICE_CODE_FLAG | HOW_TO_RUN) && !is_option(argument, "--keep") &&
        !is_option(argument, "--save-temps"))
      PUSH(rest.arguments, *argument);
  return rest;
}

NvccLine with_device_code_flags(const NvccLine *line, Strings flags) {
  NvccLine result = {0}, more = {0};
  PUSH_ALL(result.arguments, line->arguments);
  add_words(&more, flags, 0);
  EACH_REF(argument, more.arguments)
    if (is_option_with(argument, DEVICE_CODE_FLAG) &&
        !(argument->value && strpbrk(argument->value, "`$|;&<>\n")))
      PUSH(result.arguments, *argument);
  return result;
}

Strings forwarded_words(const char *value) {
  Strings items = split_nvcc_list(value), words = {0};
  // Makefiles pile backslashes before $ORIGIN, to get it through one or two shells.
  EACH(item, items) {
    Strings pieces = split_words(item, WORDS_SHELL, NULL);
    if (!pieces.count) PUSH(words, item);
    EACH(piece, pieces) PUSH(words, replace_all(piece, "\\$", "$"));
  }
  return words;
}
