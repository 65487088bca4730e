#include "link/host/linker_errors.h"

#include "format/demangle.h"

// LLVM's demangler writes ">>" where GNU's writes "> >".
const char *spelling_key(const char *name) { return replace_all(demangle(name), " ", ""); }

// What stands before the name. It ends at a quote if it starts at one, and otherwise with the line.
static const char *const openings[] = {
    "undefined reference to ",                                 // GNU ld and gold
    "undefined hidden symbol: ",                               // lld
    "hidden symbol ",                                          // GNU ld and gold
    "undefined symbol: ",                                      // lld and mold
    "undefined reference due to --no-allow-shlib-undefined: ", // lld, of a library's reference
    "undefined reference: ",                                   // the same, since lld 17
    "non-exported symbol ",                                    // lld
};

static const char *name_after(const char *opening) {
  const char *name = without_prefix(opening, "symbol ");
  if (*name == '`' || *name == '\'') return text_before(name + 1, "'@");
  // Some releases of lld add the option that makes this an error.
  const char *remark = strstr(name, " [--");
  return text_before(remark ? copy_text(name, (size_t)(remark - name)) : name, "@\r\033");
}

Table unresolved_in_messages(const char *messages) {
  Table symbols = {0};
  EACH(line, split(messages, '\n'))
    for (size_t i = 0; i < LENGTH(openings); i++) {
      const char *found = strstr(line, openings[i]);
      if (!found) continue;
      const char *name = demangle(name_after(found + strlen(openings[i])));
      Unresolved *symbol = TABLE_ITEM(&symbols, spelling_key(name), Unresolved);
      symbol->name = name;
      symbol->is_hidden |= strstr(openings[i], "hidden") != NULL;
      break;
    }
  return symbols;
}
