#include "link/host/host_sources.h"

#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"

static bool is_driver_option(const Item *item, const char *name) {
  return item->name && !item->for_linker && same(item->name, name);
}

// `language` is the latest -x.
static bool is_source(const Item *item, const char *language) {
  if (item->name || item->for_linker) return false;
  return !same(language, "none") || MATCHES_ONE_OF(item->value, "*.[cCsSfFi]", "*.cc", "*.cpp", "*.cxx",
                                                   "*.c++", "*.ii", "*.[fF][09][0358]");
}

bool has_sources(const HostLine *line) {
  EACH(item, line->items)
    if (is_driver_option(item, "x") || is_source(item, "none")) return true;
  return false;
}

static const char *compile_source(const HostLine *line, const char *source, const char *language) {
  const char *object = scratch_alias(format("%s.o", without_suffix(base_name(source))));
  Command compile = {0};
  add_all(&compile.argv, line->driver);
  EACH(item, line->items)
    if (item->name && !item->for_linker &&
        !IS_ONE_OF(item->name, "o", "x", "l", "L", "shared", "rdynamic", "pie", "no-pie", "fuse-ld"))
      add_all(&compile.argv, item->words);
  ADD(&compile.argv, "-ffunction-sections", "-fdata-sections", "-x", language, "-c", source, "-o", object);
  run_or_exit(compile);
  return object;
}

static Strings arguments_with(const HostLine *line, bool compiled_sources) {
  HostLine copy = {line->driver, line->is_ld, {0}};
  const char *language = "none";
  EACH(item, line->items) {
    if (is_driver_option(item, "x")) {
      language = item->value;
    } else if (!is_source(item, language)) {
      PUSH(copy.items, *item);
    } else if (compiled_sources) {
      PUSH(copy.items, (Item){0});
      PUSH(LAST(copy.items).words, compile_source(line, item->value, language));
    }
  }
  return host_arguments(&copy);
}

Strings without_sources(const HostLine *line) { return arguments_with(line, false); }

Strings with_sources_compiled(const HostLine *line) { return arguments_with(line, true); }
