#include "format/demangle.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include <string.h>

static bool is_mangled(const char *name) { return starts_with(name, "_Z") && !strpbrk(name, "\n\r"); }

Strings demangle_all(Strings names) {
  Strings mangled = {0}, readable = {0};
  EACH(name, names)
    if (is_mangled(*name)) ADD(&mangled, *name, "\n");
  if (!mangled.count) return names;
  Command filter = {.input = scratch_path("names")};
  write_file(filter.input, bytes_of_text(join(mangled, "")));
  ADD(&filter.argv, "c++filt");
  Strings lines = split(capture_command(&filter), '\n');
  if (2 * lines.count != mangled.count) return names;
  size_t next = 0;
  EACH(name, names) PUSH(readable, is_mangled(*name) ? lines.items[next++] : *name);
  return readable;
}

const char *demangle(const char *name) {
  Strings one = {0};
  PUSH(one, name);
  return demangle_all(one).items[0];
}
