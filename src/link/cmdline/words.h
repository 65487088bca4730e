// Splits text into arguments, by the rules of the tool that it was written for.
#pragma once
#include "base/base.h"

typedef enum {
  WORDS_GCC,         // @file: both kinds of quotes, and backslashes
  WORDS_NVCC,        // --options-file: double quotes, and backslashes
  WORDS_ENVIRONMENT, // NVCC_APPEND_FLAGS: double quotes only
  WORDS_SHELL,       // what nvcc hands to sh; nothing is expanded
} WordRules;

// An unclosed quote fails with the name `origin`; with NULL there, it gives no words.
Strings split_words(const char *text, WordRules rules, const char *origin);

// Reads a file of arguments that `depth` other files lead to.
Strings read_words(const char *path, WordRules rules, unsigned depth);

// Replaces each @file by its words, as gcc and ld do: a name that is no file stays.
Strings expand_response_files(Strings words);

const char *quoted_words(Strings words); // the text of a response file
// Writes a temporary response file, and returns "@path".
const char *response_file(Strings words);

Strings within_nvcc_limit(Strings words); // for NVIDIA's tools: the words, or an --options-file of them
bool is_long_line(Strings words);         // so long that it had better go into such a file

// Splits nvcc's "a,b". Quotes and a backslash protect a comma; other quoting stays, for the shell's rules.
Strings split_nvcc_list(const char *list);
