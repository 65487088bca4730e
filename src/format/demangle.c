#include "format/demangle.h"

#include <fnmatch.h>

// The C++ ABI's demangler, from libstdc++. Its header is for C++ only.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

const char *demangle(const char *name) {
  char *readable = starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
  if (readable) name = copy_of_text(readable);
  free(readable);
  return name;
}

Strings demangle_all(Strings names) { return MAP(Strings, name, names, demangle(name)); }

// A name that the demangler rejects counts as a template's: it gives up only on very long names, and those
// come from templates.
bool is_template(const char *name) {
  if (!starts_with(name, "_Z") || !strchr(name, 'I')) return false;
  const char *readable = demangle(name);
  return readable == name || readable[strcspn(readable, "<(")] == '<';
}

bool matches_symbol(const char *pattern, const char *name, const char *demangled) {
  return !fnmatch(pattern, name, 0) || !fnmatch(pattern, demangled, 0) || same(pattern, demangled) ||
         !fnmatch(pattern, text_before(demangled, "(["), 0);
}

bool matches_any_symbol(Strings patterns, const char *name) {
  const char *demangled = patterns.count ? demangle(name) : NULL;
  return ANY(pattern, patterns, matches_symbol(pattern, name, demangled));
}
