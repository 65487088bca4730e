#include "format/linker_script.h"

#define BLANKS " \t\r\n\f\v"

static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, BLANKS);
    if (*at == '#') {
      at = strchrnul(at, '\n');
    } else if (starts_with(at, "/*")) {
      const char *end = strstr(at + 2, "*/");
      at = end ? end + 2 : at + strlen(at);
    } else {
      return at;
    }
  }
}

// The next word, quoted name or punctuation mark; "" at the end.
static const char *next_token(const char **at) {
  const char *start = skip_blanks(*at);
  if (*start == '"') {
    const char *end = strchrnul(start + 1, '"');
    *at = *end ? end + 1 : end;
    return copy_text(start + 1, (size_t)(end - start - 1));
  }
  size_t length = strcspn(start, BLANKS "(){},;:\"");
  if (starts_with(start, "-l:")) length = strcspn(start, BLANKS "(),");
  *at = start + (length ? length : *start != 0);
  return copy_text(start, (size_t)(*at - start));
}

static bool next_is(const char *at, const char *token) { return same(next_token(&at), token); }

static void read_list(LinkerScript *script, const char **at, const char *command, unsigned group) {
  next_token(at);
  for (size_t depth = 1; depth && **at;) {
    const char *token = next_token(at);
    if (IS_ONE_OF(token, "(", ")"))
      depth = *token == '(' ? depth + 1 : depth - 1;
    else if (IS_ONE_OF(token, "", ",", "AS_NEEDED"))
      continue;
    else if (same(command, "SEARCH_DIR"))
      PUSH(script->folders, token);
    else if (same(command, "EXTERN"))
      PUSH(script->undefined, token);
    else
      PUSH(script->inputs, (ScriptInput){token, group, depth > 1});
  }
}

LinkerScript read_linker_script(const char *text) {
  LinkerScript script = {0};
  unsigned groups = 0;
  for (const char *at = text; *at;) {
    const char *token = next_token(&at);
    if (IS_ONE_OF(token, "INPUT", "GROUP", "SEARCH_DIR", "EXTERN") && next_is(at, "("))
      read_list(&script, &at, token, same(token, "GROUP") ? ++groups : 0);
    else if (same(token, "INCLUDE"))
      PUSH(script.inputs, (ScriptInput){.name = next_token(&at)});
  }
  return script;
}

// Quotes make a name literal. No linker can spell a name that holds one.
static const char *quoted_lines(Strings names) {
  return join(MAP(Strings, name, names, strpbrk(name, "\"\n") ? "" : format("  \"%s\";\n", name)), "");
}

const char *with_global_symbols(const char *version_script, Strings names) {
  const char *at = version_script;
  while (*at && !same(next_token(&at), "{")) {
  }
  const char *label = "";
  if (next_is(at, "global")) {
    next_token(&at);
    next_token(&at);
  } else if (next_is(at, "local")) {
    label = " global:";
  }
  return format("%.*s%s\n%s%s", (int)(at - version_script), version_script, label, quoted_lines(names), at);
}

Strings listed_symbols(const char *dynamic_list) {
  Strings patterns = {0};
  for (const char *at = skip_blanks(dynamic_list); *at; at = skip_blanks(at)) {
    size_t length = *at == '"' ? 0 : strcspn(at, BLANKS "{};"); // a C++ name has colons in it
    const char *token = length ? copy_text(at, length) : next_token(&at);
    at += length;
    if (!IS_ONE_OF(token, "{", "}", ";", "extern", "C", "C++", "global:")) PUSH(patterns, token);
  }
  return patterns;
}
