#include "audit/report/output.h"

// The length of the well-formed UTF-8 character at `at`, or 0.
static size_t character_size(const unsigned char *at) {
  if (*at < 0x80) return 1;
  if (*at < 0xc2 || *at > 0xf4) return 0;
  size_t size = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
  for (size_t i = 1; i < size; i++)
    if (at[i] >> 6 != 2) return 0;
  unsigned pair = (unsigned)*at << 8 | at[1];
  bool overlong = (pair >= 0xe080 && pair < 0xe0a0) || (pair >= 0xf080 && pair < 0xf090);
  bool is_surrogate = pair >= 0xeda0 && pair < 0xee00, is_past_unicode = pair >= 0xf490;
  return overlong || is_surrogate || is_past_unicode ? 0 : size;
}

const char *printable(const char *text) {
  unsigned char *copy = (unsigned char *)copy_of_text(text);
  for (unsigned char *at = copy; *at; at += character_size(at))
    if (*at < ' ' || *at == 0x7f || !character_size(at)) *at = '?';
  return (const char *)copy;
}

const char *quoted(const char *text) {
  if (!text) return "null";
  char *result = allocate(strlen(text) + 1, sizeof "\\u0000"); // the longest form of one byte
  char *end = stpcpy(result, "\"");
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    size_t size = character_size(at);
    if (*at == '"' || *at == '\\' || *at == '\n')
      end = stpcpy(end, *at == '"' ? "\\\"" : *at == '\\' ? "\\\\" : "\\n");
    else if (*at < ' ' || !size) // a byte that is no UTF-8 becomes the replacement character
      end = stpcpy(end, format("\\u%04x", size ? *at : 0xfffd));
    else
      end = mempcpy(end, at, size);
    at += size ? size : 1;
  }
  *end = '"';
  return result;
}

const char *quoted_list(Strings texts) {
  Strings items = MAP(Strings, text, texts, quoted(text));
  return format("[%s]", join(items, ", "));
}

const char *truth(bool value) { return value ? "true" : "false"; }

const char *counted(size_t count, const char *noun) {
  return format("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

// Graphviz reads entities such as &lt; even in a plain label.
const char *dot_label(Strings lines) {
  Strings clean = MAP(Strings, line, lines, replace_all(printable(line), "&", "&amp;"));
  return quoted(join(clean, "\n"));
}
