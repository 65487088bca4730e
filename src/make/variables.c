#include "make/variables.h"

#include <strings.h>

// Blanks may matter inside quotes, and nowhere else.
static const char *tidied(const char *value) {
  char *text = copy_of_text(replace_all(value + strspn(value, " \t\n"), "\n", " "));
  if (!strpbrk(text, "'\"\\`")) return join(words_in(text), " ");
  for (char *end = strchr(text, 0); isspace((unsigned char)end[-1]); end--) end[-1] = 0;
  return text;
}

Variables read_variables(const char *text) {
  Variables variables = {0};
  for (const char *name = strstr(text, "\n="), *next; name; name = next) {
    name += strlen("\n=");
    next = strstr(name, "\n=");
    const char *value = strchr(name, '='), *end = next ? next : strchr(name, 0);
    if (!value || value > end) continue;
    table_add(&variables, copy_text(name, (size_t)(value - name)),
              tidied(copy_text(value + 1, (size_t)(end - value - 1))));
  }
  return variables;
}

const char *value_of(const Variables *variables, const char *name) {
  return table_has(variables, name) ? table_get(variables, name) : "";
}

const char *one_of(const char *variable, const char *value, const char *choices) {
  if (*value && !contains(words_in(choices), value))
    REFUSE(variable, "'%s' is not one of: %s", value, choices);
  return value;
}

void require_plain_names(const char *variable, Strings files) {
  EACH(file, files)
    if (strpbrk(file, SPECIAL_CHARACTERS))
      REFUSE(variable,
             "'%s' holds a character that Make or nvcc reads as syntax; a file's name cannot hold a space or "
             "any of %s",
             file, SPECIAL_CHARACTERS);
}
