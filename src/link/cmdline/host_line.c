#include "link/cmdline/host_line.h"

#include "link/cmdline/words.h"

typedef struct {
  const char *text;
  bool for_linker;
} Word;

typedef VECTOR(Word) Words;

static bool driver_option_takes_value(const char *name) {
  return IS_ONE_OF(name, "A", "B", "D", "I", "J", "L", "MF", "MQ", "MT", "T", "U", "Xassembler", "Xclang",
                   "Xpreprocessor", "aux-info", "dumpbase", "dumpdir", "e", "idirafter", "imacros", "include",
                   "iprefix", "iquote", "isysroot", "isystem", "l", "mllvm", "o", "output", "param", "rpath",
                   "specs", "sysroot", "target", "u", "wrapper", "x", "z");
}

static bool linker_option_takes_value(const char *name) {
  return IS_ONE_OF(name, "A", "F", "G", "I", "L", "Map", "O", "P", "R", "T", "Tbss", "Tdata", "Ttext",
                   "Ttext-segment", "Y", "a", "audit", "auxiliary", "b", "dT", "default-script", "defsym",
                   "depaudit", "dependency-file", "dynamic-linker", "dynamic-list", "e", "entry",
                   "exclude-libs", "export-dynamic-symbol", "export-dynamic-symbol-list", "f", "filter",
                   "fini", "format", "h", "hash-style", "image-base", "init", "just-symbols", "l", "library",
                   "library-path", "m", "mllvm", "o", "oformat", "out-implib", "output", "plugin",
                   "plugin-opt", "require-defined", "retain-symbols-file", "rpath", "rpath-link", "script",
                   "section-ordering-file", "section-start", "soname", "symbol-ordering-file", "sysroot",
                   "trace-symbol", "u", "undefined", "undefined-glob", "version-script", "wrap", "y", "z");
}

static const char *short_name(const char *name) {
  static const char *const pairs[][2] = {
      {"(", "start-group"},
      {")", "end-group"},
      {"Bshareable", "shared"},
      {"Ur", "r"},
      {"call_shared", "Bdynamic"},
      {"dn", "Bstatic"},
      {"dy", "Bdynamic"},
      {"entry", "e"},
      {"format", "b"},
      {"h", "soname"},
      {"i", "r"},
      {"library", "l"},
      {"library-path", "L"},
      {"non_shared", "Bstatic"},
      {"output", "o"},
      {"relocatable", "r"},
      {"require-defined", "u"},
      {"script", "T"},
      {"undefined", "u"},
  };
  for (size_t i = 0; i < LENGTH(pairs); i++)
    if (same(name, pairs[i][0])) return pairs[i][1];
  return name;
}

// Unwraps -Wl, and -Xlinker, so that a linker option's value can be found whichever way it came.
static Words unwrap(Strings texts, bool is_ld) {
  Words words = {0};
  for (size_t i = 0; i < texts.count; i++) {
    const char *text = texts.items[i];
    Strings wrapped = {0};
    if (starts_with(text, "-Wl,"))
      wrapped = split(after(text, "-Wl,"), ',');
    else if (same(text, "-Xlinker") && i + 1 < texts.count)
      wrapped = STRINGS(texts.items[++i]);
    else
      PUSH(words, (Word){text, is_ld});
    EACH(word, expand_response_files(wrapped)) PUSH(words, (Word){word, true});
  }
  return words;
}

// Reads the option or file that starts at the word `at`, and returns how many words it takes.
static size_t read_item(const Word *at, Item *item) {
  const char *text = at->text;
  *item = (Item){.for_linker = at->for_linker};
  if (*text != '-' || !text[1]) {
    item->value = text;
    return 1;
  }
  const char *body = text + (text[1] == '-' ? 2 : 1), *equals = strchr(body, '=');
  const char *name = text_before(body, "=");
  bool takes_value = at->for_linker ? linker_option_takes_value(name) : driver_option_takes_value(name);
  bool is_short = text[1] != '-' && (!takes_value || strlen(name) == 1);
  if (is_short && body[1] && strchr(at->for_linker ? "lLTu" : "lLTuox", *body)) {
    item->name = copy_text(body, 1);
    item->value = body + 1;
    return 1;
  }
  item->name = short_name(name);
  if (equals)
    item->value = equals + 1;
  else if (takes_value)
    item->value = at[1].text;
  if (takes_value && !item->value) fail("%s needs a value after it", text);
  return takes_value && !equals ? 2 : 1;
}

bool is_linker_name(const char *program) {
  return MATCHES_ONE_OF(base_name(program), "ld", "ld.*", "*-ld", "*-ld.*", "mold", "collect2");
}

static bool prevents_linking(const Item *item) {
  if (IS_OPTION(item, "r", "version", "help", "target-help")) return true;
  return item->name && !item->for_linker &&
         MATCHES_ONE_OF(item->name, "[cSEM]", "MM", "###", "fsyntax-only", "print-*", "dump*version",
                        "dumpmachine", "dumpspecs");
}

bool does_not_link(const HostLine *line) { return ANY_REF(item, line->items, prevents_linking(item)); }

HostLine read_host_line(Strings driver, Strings texts) {
  HostLine line = {.driver = driver};
  line.is_ld = is_linker_name(LAST(driver));
  Words words = unwrap(texts, line.is_ld);
  for (size_t i = 0; i < words.count;) {
    Item item;
    size_t end = i + read_item(&words.items[i], &item);
    for (; i < end; i++) PUSH(item.words, words.items[i].text);
    PUSH(line.items, item);
  }
  return line;
}

void remove_item(HostLine *line, const Item *item) {
  Item *items = (Item *)line->items.items; // the line is the caller's to change
  items[INDEX_IN(line->items, item)].words = (Strings){0};
}

const Item *find_item(const HostLine *line, const char *name) {
  const Item *last = NULL;
  EACH_REF(item, line->items)
    if (IS_OPTION(item, name)) last = item;
  return last;
}

bool makes_shared_library(const HostLine *line) { return find_item(line, "shared"); }

const char *linker_name(const HostLine *line) {
  if (line->linker) return line->linker;
  const Item *choice = find_item(line, "ld-path") ? find_item(line, "ld-path") : find_item(line, "fuse-ld");
  return choice && choice->value ? choice->value : LAST(line->driver);
}

void add_linker_word(const HostLine *line, Strings *arguments, const char *word) {
  if (line->is_ld)
    PUSH(*arguments, word);
  else if (strchr(word, ',') || !*word)
    ADD(arguments, "-Xlinker", word);
  else
    PUSH(*arguments, format("-Wl,%s", word));
}

void add_linker_words(const HostLine *line, Strings *arguments, Strings words) {
  EACH(word, words) add_linker_word(line, arguments, word);
}

void add_item_words(const HostLine *line, Strings *arguments, const Item *item) {
  if (item->for_linker)
    add_linker_words(line, arguments, item->words);
  else
    add_all(arguments, item->words);
}

Strings host_arguments(const HostLine *line) {
  Strings arguments = {0};
  EACH_REF(item, line->items) add_item_words(line, &arguments, item);
  return arguments;
}
