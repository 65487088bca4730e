#include "link/cmdline/settings.h"

#define PREFIX "--cudasep-"

// The type of an option's field: bool, const char *, Strings, or an enumeration in the order of its choices.
typedef enum { SWITCH, TEXT, LIST, CHOICE } OptionKind;

typedef struct {
  const char *name, *value;
  OptionKind kind;
  size_t field;
  const char *variable; // in the environment, or NULL
  const char *help;
} Option;

#define FIELD(name) offsetof(Settings, name)

// Parsing and --cudasep-help come from this table. Completion, the man page and the manual come from the
// help.
static const Option options[] = {
    {"role", "private|joined|deferred", CHOICE, FIELD(role), "CUDASEP_ROLE",
     "whether the library keeps its device code to itself (the default), shares it with other libraries, or "
     "leaves the device link to a later link"},
    {"incremental", NULL, SWITCH, FIELD(incremental), "CUDASEP_INCREMENTAL",
     "use a cache, and redo only the steps that an edit touched"},
    {"explain", NULL, SWITCH, FIELD(explains), "CUDASEP_EXPLAIN", "say what was changed, and why"},
    {"nvcc", "PATH", TEXT, FIELD(nvcc), "CUDASEP_NVCC",
     "the real nvcc; by default the first on PATH, under CUDA_HOME or in /usr/local/cuda"},
    {"share", "PATTERN", LIST, FIELD(share), NULL,
     "leave these host functions and variables to the loader, which takes the first definition for all"},
    {"own", "PATTERN", LIST, FIELD(own), NULL,
     "make this library use its own definition of these host functions and variables; for a device variable, "
     "take no uploads from other libraries"},
    {"share-file", "FILE", LIST, FIELD(shared_files), NULL,
     "as --cudasep-share, for all the global host variables of this object or archive"},
    {"private", "FILE", LIST, FIELD(private_files), NULL,
     "as --cudasep-own, for all the global host variables of this object or archive"},
    {"bind", "auto|registration|none", CHOICE, FIELD(bind), "CUDASEP_BIND",
     "what a library keeps to itself: its registration and the host code that uses its device code (the "
     "default), only its registration, or nothing"},
    {"export", "PATTERN", LIST, FIELD(exports), NULL,
     "export these symbols, although they were compiled hidden or a version script hides them"},
    {"allow-missing-arch", NULL, SWITCH, FIELD(allows_missing_arch), "CUDASEP_ALLOW_MISSING_ARCH",
     "let an object lack one of the link's architectures; its kernels are then absent on that GPU"},
    {"group", "NAME", TEXT, FIELD(group), NULL,
     "put this joined library in a group; it then joins only libraries of that group"},
    {"member", "SONAME", LIST, FIELD(members), NULL,
     "make this library need another library of its group, which is linked later"},
    {"store-image", NULL, SWITCH, FIELD(stores_image), NULL,
     "link the device code of this joined library and of those that it needs now, and not at the first "
     "launch"},
    {"linkable", NULL, SWITCH, FIELD(is_linkable), NULL,
     "export cudasep_ptx(), which gives the library's device functions to kernels that are compiled at run "
     "time"},
    {"symbol-prefix", "NAME", TEXT, FIELD(prefix), NULL,
     "put NAME before the names of the functions that register device code; not for a bare -dlink"},
    {"seal", NULL, SWITCH, FIELD(seal), NULL,
     "with -lib and --cudasep-symbol-prefix, write an archive that has its own device link"},
    {"fallback", "FILE", LIST, FIELD(fallback_files), NULL,
     "take device code from this archive or shared library only if the link lacks it"},
};

// NOLINTBEGIN(bugprone-macro-parentheses): a name
#define EACH_OPTION(option) for (const Option *option = options; option < options + LENGTH(options); option++)
// NOLINTEND(bugprone-macro-parentheses)

void print_settings_help(const char *usage) {
  printf("%s\nOptions, with their environment variables:\n", usage);
  EACH_OPTION(option) {
    printf("  " PREFIX "%s", option->name);
    if (option->value) printf("=%s", option->value);
    if (option->variable) printf("  %s", option->variable);
    printf("\n      %s\n", option->help);
  }
  printf("  " PREFIX "help\n      print this help\n  " PREFIX "version\n      print cudasep's version\n");
  exit(0);
}

void print_version(void) {
  printf("%s %s\n", program_name, CUDASEP_VERSION);
  exit(0);
}

// A value from a .env file or a CI's settings may come with capitals, blanks, quotes or a carriage return.
static const char *plain_spelling(const char *value) {
  const char *padding = " \t\r\n\"'";
  char *text = copy_of_text(value + strspn(value, padding));
  for (size_t end = strlen(text); end && strchr(padding, text[end - 1]);) text[--end] = 0;
  for (char *at = text; *at; at++) *at = (char)tolower((unsigned char)*at);
  return text;
}

bool is_switched_on(const char *origin, const char *value) {
  if (IS_ONE_OF(plain_spelling(value), "1", "yes", "on", "true", "y")) return true;
  if (IS_ONE_OF(plain_spelling(value), "", "0", "no", "off", "false", "n")) return false;
  fail("%s: '%s' means neither on nor off; write 1 or 0", origin, value);
}

static unsigned choose(const char *origin, const char *value, const char *list) {
  Strings choices = split(list, '|');
  EACH(choice, choices)
    if (same(choice, plain_spelling(value))) return (unsigned)(PLACE(choice) - choices.items);
  fail("%s: '%s' is not known; use one of %s", origin, value, list);
}

static void apply(Settings *settings, const Option *option, const char *origin, const char *value) {
  void *field = (char *)settings + option->field;
  switch (option->kind) {
  case SWITCH:
    *(bool *)field = is_switched_on(origin, value);
    break;
  case TEXT:
    *(const char **)field = value;
    break;
  case LIST:
    PUSH(*(Strings *)field, value);
    break;
  case CHOICE:
    *(unsigned *)field = choose(origin, value, option->value);
    break;
  }
  settings->role_was_chosen |= field == &settings->role;
}

static void apply_word(Settings *settings, const char *word) {
  const char *name = text_before(word, "="), *value = after(word + strlen(name), "=");
  EACH_OPTION(option) {
    if (!same(after(name, PREFIX), option->name)) continue;
    if (option->value && (!value || !*value))
      fail("%s lacks its value; write %s=%s", name, name, option->value);
    apply(settings, option, name, value ? value : "1");
    return;
  }
  fail("%s is not known; --cudasep-help lists the options", name);
}

static void refuse_contradictions(const Settings *settings) {
  if (*settings->prefix && (!is_identifier(settings->prefix) || starts_with(settings->prefix, "_Z")))
    fail("--cudasep-symbol-prefix: '%s' is no C identifier; use letters, digits and _", settings->prefix);
  if (settings->seal && !*settings->prefix)
    fail("a sealed archive needs names of its own; add --cudasep-symbol-prefix=NAME");
  if ((*settings->group || settings->stores_image) && !joins(settings))
    fail("--cudasep-group and --cudasep-store-image are for joined libraries; add --cudasep-role=joined");
}

Settings take_settings(Strings *words, const char *usage) {
  Settings settings = {.prefix = "", .group = ""};
  EACH_OPTION(option) {
    const char *value = option->variable ? environment(option->variable) : NULL;
    if (value) apply(&settings, option, option->variable, value);
  }
  Strings rest = {0};
  EACH(word, *words) {
    if (same(word, PREFIX "help")) print_settings_help(usage);
    if (same(word, PREFIX "version")) print_version();
    // As a launcher, cudasep-cc is followed by the compiler.
    if (same(word, PREFIX "nvcc") && PLACE(word)[1] && *PLACE(word)[1] != '-')
      settings.nvcc = *++PLACE(word);
    else if (starts_with(word, PREFIX))
      apply_word(&settings, word);
    else
      PUSH(rest, word);
  }
  refuse_contradictions(&settings);
  explaining = settings.explains;
  *words = rest;
  return settings;
}

Settings settings_for_device_link(Settings settings) {
  settings.prefix = "";
  settings.host_link_follows = true;
  if (settings.role == ROLE_DEFERRED) settings.role = ROLE_PRIVATE;
  settings.private_files = settings.shared_files = settings.exports = settings.members = (Strings){0};
  return settings;
}

Strings symbol_choices(const Settings *settings) {
  Strings words = MAP(Strings, pattern, settings->own, format(PREFIX "own=%s", pattern));
  EACH(pattern, settings->share) PUSH(words, format(PREFIX "share=%s", pattern));
  return words;
}

bool is_symbol_choice(const char *word) { return MATCHES_ONE_OF(word, PREFIX "own=?*", PREFIX "share=?*"); }

void adopt_symbol_choices(Settings *settings, Strings words) {
  EACH(word, words)
    if (is_symbol_choice(word)) apply_word(settings, word);
}

bool asks_for_binding(const Settings *settings) {
  return settings->exports.count || settings->private_files.count || settings->own.count ||
         settings->members.count || settings->is_linkable;
}
