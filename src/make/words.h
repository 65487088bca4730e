// Text as Make and the shell see it. Users' flags are fragments of shell commands, and stay so.
#pragma once
#include "base/base.h"

#define SPECIAL_CHARACTERS "\\'\"`$%:;=*?[](){}<>|&,#" // syntax to Make, the shell or nvcc in a file's name

Strings words_in(const char *text);
Strings words_matching(Strings words, const char *patterns); // shell patterns, with spaces between them

Strings sorted(Strings words);                            // and unique
Strings plain_words(Strings words);                       // those with no special character
const char *each_with(const char *prefix, Strings words); // as one fragment

// LINE("cc", flags, when(debug, "-g")): the fragments that are not empty, with a space between them.
#define LINE(...) line_of((const char *const[]){__VA_ARGS__, NULL})
const char *line_of(const char *const *fragments);
const char *when(bool condition, const char *fragment);
const char *either(const char *text, const char *otherwise); // the first, unless it is empty
const char *option(const char *prefix, const char *value);   // nothing, if the value is empty

const char *shell_word(const char *text); // quoted only where it must be, so that V=1 stays readable

const char *absolute_path(const char *folder, const char *path); // by its text alone, as $(abspath) does
const char *path_below(const char *folder, const char *path);    // both absolute; NULL if it lies elsewhere
