#include "make/words.h"

Strings words_in(const char *text) { return split(replace_all(text, "\t", " "), ' '); }

Strings words_matching(Strings words, const char *patterns) {
  Strings matching = {0}, each = split(patterns, ' ');
  EACH(word, words)
    if (matches_listed(word, each.items)) PUSH(matching, word);
  return matching;
}

static int compare_words(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Strings sorted(Strings words) {
  Strings result = unique(words);
  SORT(result, compare_words);
  return result;
}

Strings plain_words(Strings words) {
  return FILTER(Strings, word, words, !strpbrk(word, SPECIAL_CHARACTERS));
}

const char *each_with(const char *prefix, Strings words) {
  return option(prefix, join(words, format(" %s", prefix)));
}

const char *line_of(const char *const *fragments) {
  Strings kept = {0};
  for (; *fragments; fragments++)
    if (**fragments) PUSH(kept, *fragments);
  return join(kept, " ");
}

const char *when(bool condition, const char *fragment) { return condition ? fragment : ""; }

const char *either(const char *text, const char *otherwise) { return *text ? text : otherwise; }

const char *option(const char *prefix, const char *value) {
  return *value ? format("%s%s", prefix, value) : "";
}

const char *shell_word(const char *text) {
  return strpbrk(text, " \t" SPECIAL_CHARACTERS) ? shell_quoted(text) : text;
}

const char *absolute_path(const char *folder, const char *path) {
  Strings parts = split(path_in(folder, path), '/'), kept = {0};
  EACH(part, parts) {
    if (!IS_ONE_OF(part, ".", ".."))
      PUSH(kept, part);
    else if (same(part, "..") && kept.count)
      kept.count--;
  }
  return format("/%s", join(kept, "/"));
}

const char *path_below(const char *folder, const char *path) { return after(path, path_in(folder, "")); }
