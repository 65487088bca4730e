#include "link/cmdline/words.h"

#include "base/file.h"
#include "base/scratch.h"
#include <unistd.h>

enum { NESTING_LIMIT = 32, FILE_LIMIT = 10000, LONGEST_DIRECT_LINE = 100000 };

static bool escapes_next(const char *at, WordRules rules, char quote) {
  if (*at != '\\' || !at[1] || rules == WORDS_ENVIRONMENT) return false;
  return rules != WORDS_SHELL || !quote || (quote == '"' && strchr("\"\\$`", at[1]));
}

static bool is_quote(char c, WordRules rules) {
  return c == '"' || (c == '\'' && (rules == WORDS_GCC || rules == WORDS_SHELL));
}

Strings split_words(const char *text, WordRules rules, const char *origin) {
  Strings words = {0};
  char *out = allocate(strlen(text) + 1, 1);
  for (const char *at = text; *at;) {
    if (isspace((unsigned char)*at)) {
      at++;
      continue;
    }
    PUSH(words, out);
    char quote = 0;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
      if (escapes_next(at, rules, quote))
        *out++ = *++at;
      else if (quote ? *at == quote : is_quote(*at, rules))
        quote = (char)(quote ? 0 : *at);
      else
        *out++ = *at;
    }
    if (quote && origin)
      fail("%s: a %c quote is never closed; close it, or put a backslash before it", origin, quote);
    if (quote) return (Strings){0};
    out++;
  }
  return words;
}

Strings read_words(const char *path, WordRules rules, unsigned depth) {
  // Files that each name the next one twice would otherwise take for ever.
  static unsigned files_since_top;
  files_since_top = depth ? files_since_top + 1 : 0;
  if (depth >= NESTING_LIMIT || files_since_top > FILE_LIMIT)
    fail("%s: files of options nest more than %d deep, or lead to more than %d; look for one that names "
         "itself",
         path, NESTING_LIMIT, FILE_LIMIT);
  return split_words(read_text(path), rules, path);
}

static void expand_into(Strings *all, Strings words, unsigned depth) {
  EACH(word, words) {
    if (*word == '@' && access(word + 1, F_OK) == 0)
      expand_into(all, read_words(word + 1, WORDS_GCC, depth), depth + 1);
    else
      PUSH(*all, word);
  }
}

Strings expand_response_files(Strings words) {
  Strings all = {0};
  expand_into(&all, words, 0);
  return all;
}

const char *quoted_words(Strings words) {
  Strings lines = {0};
  EACH(word, words) ADD(&lines, "\"", replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\""), "\"\n");
  return join(lines, "");
}

const char *response_file(Strings words) {
  const char *path = scratch_file("arguments", bytes_of_text(quoted_words(words)));
  return format("@%s", path);
}

Strings within_nvcc_limit(Strings words) {
  return is_long_line(words) ? STRINGS("--options-file", response_file(words) + 1) : words;
}

bool is_long_line(Strings words) {
  size_t length = 0;
  EACH(word, words) length += strlen(word) + 1;
  return length > LONGEST_DIRECT_LINE;
}

Strings split_nvcc_list(const char *list) {
  Strings items = {0};
  char *out = allocate(strlen(list) + 1, 1), *item = out;
  bool quoted = false;
  for (const char *at = list;; at++) {
    if (!*at || (*at == ',' && !quoted)) {
      if (out > item) PUSH(items, item);
      if (!*at) return items;
      item = ++out;
      continue;
    }
    if (*at == '\\' && at[1] == ',') {
      at++;
    } else if (*at == '\\' && at[1]) {
      *out++ = *at++;
    } else if (*at == '"') {
      quoted = !quoted;
    }
    *out++ = *at;
  }
}
