// The input is a response file, a file of options, a linker script and --dryrun's output.
#include "base/text.h"
#include "format/linker_script.h"
#include "link/cmdline/words.h"
#include "link/nvidia/recipe.h"
#include "target.h"
#include <stdlib.h>

static void try_input(Bytes input) {
  const char *text = text_of(input);
  read_linker_script(text);
  with_global_symbols(text, split("name", ' '));
  listed_symbols(text);
  read_recipe(text);
  forwarded_words(text);
  split_words(text, WORDS_NVCC, NULL);
  split_words(text, WORDS_ENVIRONMENT, NULL);
  // What is written for a response file reads back the same.
  Strings words = split_words(text, WORDS_GCC, "input"),
          again = split_words(quoted_words(words), WORDS_GCC, "input");
  if (again.count != words.count || !same(join(again, "\n"), join(words, "\n"))) abort();
}
