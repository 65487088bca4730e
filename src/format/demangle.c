#include "format/demangle.h"

#include "base/text.h"
#include <stdlib.h>

// The C++ ABI's demangler, from libstdc++. Its header is for C++ only.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

const char *demangle(const char *name) {
  char *readable = starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
  if (readable) name = format("%s", readable);
  free(readable);
  return name;
}

Strings demangle_all(Strings names) {
  Strings readable = {0};
  EACH(name, names) PUSH(readable, demangle(*name));
  return readable;
}
