#include "device/host_references.h"

#include "base/text.h"
#include <fnmatch.h>
#include <string.h>

bool lists_host_references(const Module *module) {
  return section_named(module->object->elf, host_reference_section(DEVICE_KERNEL));
}

static Strings references_in(const Module *module, const char *ending) {
  Strings patterns = {0};
  EACH(section, module->object->elf->sections) {
    if (!starts_with(section->name, HOST_REFERENCES) || !ends_with(section->name, ending)) continue;
    const char *text = text_of(section->bytes);
    for (const char *pattern = text; pattern < text + section->bytes.size; pattern += strlen(pattern) + 1)
      if (*pattern) PUSH(patterns, pattern);
  }
  return patterns;
}

Strings host_references(const Module *module) { return references_in(module, "E"); }

Strings local_kernel_references(const Module *module) { return references_in(module, "KI"); }

Strings local_variable_references(const Module *module) {
  Strings patterns = references_in(module, "DI");
  add_all(&patterns, references_in(module, "CI"));
  return patterns;
}

const char *host_reference_section(DeviceSymbolKind kind) {
  return kind == DEVICE_KERNEL     ? HOST_REFERENCES "KE"
         : kind == DEVICE_CONSTANT ? HOST_REFERENCES "CE"
                                   : HOST_REFERENCES "DE";
}

bool is_referenced(Strings patterns, const char *symbol) {
  EACH(pattern, patterns) {
    size_t plain = strcspn(*pattern, "*");
    if (strncmp(*pattern, symbol, plain) == 0 &&
        (same(*pattern + plain, "*") || fnmatch(*pattern, symbol, 0) == 0))
      return true;
  }
  return false;
}
