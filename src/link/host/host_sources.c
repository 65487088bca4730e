#include "link/host/host_sources.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "link/host/driver.h"
#include "link/nvidia/dry_run.h"

static bool names_language(const Item *item) { return !item->for_linker && IS_OPTION(item, "x"); }

// `language` is the latest -x.
static bool is_source(const Item *item, const char *language) {
  if (item->name || item->for_linker) return false;
  return !same(language, "none") || MATCHES_ONE_OF(item->value, "*.[cCsSfFi]", "*.cu", "*.cc", "*.cpp",
                                                   "*.cxx", "*.c++", "*.ii", "*.[fF][09][0358]");
}

bool has_sources(const HostLine *line) {
  return ANY_REF(item, line->items, names_language(item) || is_source(item, "none"));
}

// The driver makes this check itself, but cudasep shows it only a temporary output.
void refuse_source_as_output(const HostLine *line, const char *output) {
  EACH_REF(item, line->items)
    if (!item->name && is_file(output) && is_same_file(item->value, output))
      fail("%s: is both an input and the output; take it off the line, or name another output", output);
}

static const char *compile_source(const HostLine *line, const char *source, const char *language) {
  const char *object = scratch_alias(format("%s.o", without_suffix(base_name(source))));
  Command compile = {0};
  add_all(&compile.argv, line->driver);
  EACH_REF(item, line->items)
    if (item->name && !item->for_linker &&
        !IS_ONE_OF(item->name, "o", "x", "l", "L", "shared", "rdynamic", "pie", "no-pie", "fuse-ld") &&
        !MATCHES_ONE_OF(item->name, "static*", "nostdlib*", "s", "[uzT]"))
      add_all(&compile.argv, item->words);
  ADD(&compile.argv, "-ffunction-sections", "-fdata-sections", "-x", language, "-c", source, "-o", object);
  run_or_exit(compile);
  return object;
}

// The driver's own commands give coverage data, split DWARF and dependency files the names that it would.
// Returns the objects, or none if those commands are not understood.
static Strings compile_as_driver_would(const HostLine *line, size_t source_count) {
  Strings arguments = {0}, objects = {0};
  EACH(word, host_arguments(line))
    if (!same(word, "-pipe")) PUSH(arguments, word);
  Commands commands = commands_of_driver(line->driver, arguments);
  if (!commands.count || !is_linker_name(LAST(commands).items[0])) return objects;
  Strings link = commands.items[--commands.count];
  EACH_REF(command, commands) {
    const char *output = value_after(*command, "-o");
    if (output && contains(link, output)) PUSH(objects, output);
  }
  if (objects.count != source_count) return (Strings){0};
  EACH_REF(command, commands) run_or_exit((Command){.argv = *command});
  return objects;
}

// `objects` has one for each source, or else is empty.
static Strings arguments_with(const HostLine *line, bool compiled_sources, Strings objects) {
  HostLine copy = {.driver = line->driver, .is_ld = line->is_ld};
  const char *language = "none";
  EACH_REF(item, line->items) {
    if (names_language(item)) {
      language = item->value;
    } else if (!is_source(item, language)) {
      PUSH(copy.items, *item);
    } else if (compiled_sources) {
      const char *object = objects.count ? *objects.items++ : compile_source(line, item->value, language);
      PUSH(copy.items, (Item){.words = STRINGS(object)});
    }
  }
  return host_arguments(&copy);
}

Strings without_sources(const HostLine *line) { return arguments_with(line, false, (Strings){0}); }

Strings with_sources_compiled(const HostLine *line) {
  size_t count = 0;
  const char *language = "none";
  EACH_REF(item, line->items) {
    if (names_language(item)) language = item->value;
    count += is_source(item, language);
  }
  return arguments_with(line, true, compile_as_driver_would(line, count));
}
