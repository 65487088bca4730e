#include "device/host_references.h"

#include <fnmatch.h>

bool lists_host_references(const Module *module) {
  return section_named(module->object->elf, host_reference_section(DEVICE_KERNEL));
}

static Strings references_in(const ElfFile *file, const char *ending) {
  Strings patterns = {0};
  EACH_REF(section, file->sections)
    if (starts_with(section->name, HOST_REFERENCES) && ends_with(section->name, ending))
      EACH(pattern, texts_in(section->bytes))
        if (*pattern) PUSH(patterns, pattern);
  return patterns;
}

Strings host_references(const Module *module) { return references_in(module->object->elf, "E"); }

Strings all_host_references(Modules modules) {
  Strings all = {0};
  EACH(module, modules) add_all(&all, host_references(module));
  return unique(all);
}

bool is_launched_by_host(const ElfFile *file, const char *kernel) {
  return is_referenced(references_in(file, "KE"), kernel) || is_referenced(references_in(file, "KI"), kernel);
}

Strings local_variable_references(const Module *module) {
  Strings patterns = references_in(module->object->elf, "DI");
  add_all(&patterns, references_in(module->object->elf, "CI"));
  return patterns;
}

const char *host_reference_section(DeviceSymbolKind kind) {
  return kind == DEVICE_KERNEL     ? HOST_REFERENCES "KE"
         : kind == DEVICE_CONSTANT ? HOST_REFERENCES "CE"
                                   : HOST_REFERENCES "DE";
}

bool is_referenced(Strings patterns, const char *symbol) {
  EACH(pattern, patterns) {
    size_t plain = strcspn(pattern, "*");
    if (strncmp(pattern, symbol, plain) == 0 &&
        (same(pattern + plain, "*") || fnmatch(pattern, symbol, 0) == 0))
      return true;
  }
  return false;
}
