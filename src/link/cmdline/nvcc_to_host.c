#include "link/cmdline/nvcc_to_host.h"

#include "link/cmdline/words.h"
#include <wordexp.h>

Strings host_compiler(const NvccLine *line) {
  const char *named = option_value(line, "--compiler-bindir");
  if (!named) named = environment("NVCC_CCBIN");
  if (!named) return STRINGS("g++");
  return STRINGS(is_special(named) ? path_in(named, "g++") : named); // it may be a folder
}

bool has_host_syntax(const NvccLine *line) {
  return ANY_REF(argument, line->arguments,
                 argument->kind == ARGUMENT_HOST_FLAG || argument->kind == ARGUMENT_LINKER_FLAG);
}

typedef struct {
  Strings driver;  // -Xcompiler and its kin
  Strings files;   // nvcc puts them first
  Strings ordered; // linker options and libraries
  bool in_place;   // after an option such as --whole-archive, archives must keep their place
} Pieces;

static void add_for_linker(Pieces *pieces, Strings words) {
  words = expand_response_files(words);
  EACH(word, words) {
    // nvcc makes one group of everything, and groups do not nest.
    if (MATCHES_ONE_OF(word, "*-start-group", "*-end-group", "-(", "-)")) continue;
    pieces->in_place |=
        MATCHES_ONE_OF(word, "-*whole-archive", "-*as-needed", "-*start-lib", "-b", "--format*");
    ADD(&pieces->ordered, "-Xlinker", word);
  }
}

// A list of names; the quotes that nvcc leaves to the shell come off.
static void add_each(Strings *words, const char *option, const char *list) {
  EACH(item, split_nvcc_list(list)) PUSH(*words, format("%s%s", option, replace_all(item, "\"", "")));
}

static void add_host_word(Pieces *pieces, const char *word) {
  if (starts_with(word, "-Wl,"))
    add_for_linker(pieces, split(word + 4, ','));
  else if (MATCHES_ONE_OF(word, "--*-archive", "--*-group", "--*as-needed"))
    add_for_linker(pieces, split(word, ','));
  else
    PUSH(pieces->driver, word);
}

// $ORIGIN, $LIB and $PLATFORM are meant for the dynamic loader, unless the environment sets them.
static const char *const loaders_names[] = {"ORIGIN", "LIB", "PLATFORM", NULL};

static bool asks_for_expansion(const char *text) {
  for (const char *at = text; (at = strchr(at, '$'));) {
    at += at[1] == '{' ? 2 : 1;
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
    const char *name = copy_text(at, length);
    if (!is_listed(name, loaders_names) || environment(name)) return true;
  }
  return strchr(text, '`');
}

// nvcc takes one level of backslashes off before the shell sees a value.
static const char *without_backslashes(const char *text) {
  char *result = copy_of_text(text), *end = result;
  for (; *text; text++) {
    if (*text == '\\' && text[1]) text++;
    *end++ = *text;
  }
  *end = 0;
  return result;
}

// The words that a shell would make of `text`. No shell runs, and no command.
static Strings expanded_words(const char *text) {
  Strings unset = {0}, words = {0};
  for (const char *const *name = loaders_names; *name; name++)
    if (!getenv(*name)) PUSH(unset, *name);
  EACH(name, unset) setenv(name, format("$%s", name), 1);
  wordexp_t expansion;
  int error = wordexp(text, &expansion, WRDE_NOCMD);
  EACH(name, unset) unsetenv(name);
  if (error == WRDE_CMDSUB)
    fail("%s: has a command, which cudasep does not run; let your own shell run it, by taking the single "
         "quotes "
         "off this value",
         text);
  if (error) fail("%s: cannot be expanded; check its quotes and brackets", text);
  for (size_t i = 0; i < expansion.we_wordc; i++)
    if (*expansion.we_wordv[i]) PUSH(words, copy_of_text(expansion.we_wordv[i]));
  wordfree(&expansion);
  return words;
}

// nvcc runs the host link through a shell, and builds rely on that, as in -Xcompiler '-L$PREFIX/lib'. In an
// -Xlinker value nvcc protects each $ from the shell, and not a backquote.
static Strings words_for_host_link(const char *value, bool is_for_linker) {
  if (is_for_linker ? !strchr(value, '`') : !asks_for_expansion(value)) return forwarded_words(value);
  Strings words = {0};
  EACH(item, split_nvcc_list(value)) {
    const char *text = without_backslashes(item);
    add_all(&words, expanded_words(is_for_linker ? replace_all(text, "$", "\\$") : text));
  }
  return words;
}

static void add_option(Pieces *pieces, const char *name, const char *value) {
  if (same(name, "--library")) {
    add_each(&pieces->ordered, "-l", value);
  } else if (same(name, "--library-path")) {
    add_each(&pieces->ordered, "-L", value);
  } else if (same(name, "--linker-options")) {
    add_for_linker(pieces, words_for_host_link(value, true));
  } else if (same(name, "--shared")) {
    PUSH(pieces->driver, "-shared");
  } else if (same(name, "--compiler-options")) {
    EACH(word, words_for_host_link(value, false)) add_host_word(pieces, word);
  }
}

Strings host_words(const NvccLine *line) {
  Pieces pieces = {0};
  EACH_REF(argument, line->arguments) {
    if (argument->kind == ARGUMENT_FILE)
      ADD(pieces.in_place && !ends_with(argument->value, ".o") ? &pieces.ordered : &pieces.files,
          argument->value);
    else if (argument->kind == ARGUMENT_HOST_FLAG || argument->kind == ARGUMENT_LINKER_FLAG)
      EACH(word, argument->words) add_host_word(&pieces, word);
    else if (argument->option)
      add_option(&pieces, argument->option->name, argument->value);
  }
  Strings words = pieces.driver;
  PUSH(words, "-Wl,--start-group");
  add_all(&words, pieces.files);
  add_all(&words, pieces.ordered);
  PUSH(words, "-Wl,--end-group");
  return words;
}
