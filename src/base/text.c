#include "base/text.h"

#include "base/memory.h"
#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
  va_end(arguments);
  char *text = allocate(size, 1);
  va_start(arguments, pattern);
  vsnprintf(text, size, pattern, arguments);
  va_end(arguments);
  return text;
}

char *copy_text(const char *text, size_t length) {
  char *copy = allocate(length + 1, 1);
  return length ? memcpy(copy, text, length) : copy;
}

char *copy_of_text(const char *text) { return copy_text(text, strlen(text)); }

char *text_before(const char *text, const char *stops) { return copy_text(text, strcspn(text, stops)); }

char *text_of(Bytes bytes) { return copy_text((const char *)bytes.data, bytes.size); }

bool same(const char *a, const char *b) { return strcmp(a, b) == 0; }

// Faster than strncmp() here: it is called for every section and symbol, and the first few characters nearly
// always differ.
bool starts_with(const char *text, const char *prefix) {
  while (*prefix && *text == *prefix) text++, prefix++;
  return !*prefix;
}

bool ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && same(text + length - tail, suffix);
}

const char *after(const char *text, const char *prefix) {
  return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

const char *without_prefix(const char *text, const char *prefix) {
  return starts_with(text, prefix) ? text + strlen(prefix) : text;
}

bool is_identifier(const char *text) {
  for (const char *c = text; *c; c++)
    if (!isalnum((unsigned char)*c) && *c != '_') return false;
  return *text && !isdigit((unsigned char)*text);
}

bool contains(Strings strings, const char *text) { return strings.count && is_listed(text, strings.items); }

bool is_listed(const char *text, const char *const *list) {
  for (; *list; list++)
    if (same(text, *list)) return true;
  return false;
}

bool matches_listed(const char *text, const char *const *patterns) {
  for (; patterns && *patterns; patterns++)
    if ((**patterns == *text || strchr("*?[\\", **patterns)) && fnmatch(*patterns, text, 0) == 0) return true;
  return false;
}

Strings split(const char *text, char separator) {
  Strings pieces = {0};
  while (*text) {
    const char *end = strchrnul(text, separator);
    if (end > text) PUSH(pieces, copy_text(text, (size_t)(end - text)));
    text = *end ? end + 1 : end;
  }
  return pieces;
}

char *join(Strings strings, const char *separator) {
  size_t size = 1;
  EACH(item, strings) size += strlen(item) + strlen(separator);
  char *text = allocate(size, 1), *end = text;
  for (size_t i = 0; i < strings.count; i++) {
    if (i) end = stpcpy(end, separator);
    end = stpcpy(end, strings.items[i]);
  }
  return text;
}

const char *replace_all(const char *text, const char *old, const char *replacement) {
  Strings pieces = {0};
  for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
    PUSH(pieces, copy_text(text, (size_t)(found - text)));
  if (!pieces.count) return text;
  PUSH(pieces, text);
  return join(pieces, replacement);
}

const char *environment_or(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value && *value ? value : otherwise;
}

const char *environment(const char *name) { return environment_or(name, NULL); }

const char *shell_quoted(const char *text) { return format("'%s'", replace_all(text, "'", "'\\''")); }
