#include "device/imports.h"

#include "device/identity.h"
#include "stored/earlier_sections.h"
#include "stored/manifest.h"

void record_imports(ElfDraft *link, Modules copies) {
  Strings fields = {0};
  EACH(module, copies)
    if (is_shared_library(module->object))
      ADD(&fields, library_name(module->object), module->id, digest_name(module_identity(module)));
  add_text_record(link, IMPORTS_RECORD, fields);
}

Imports read_imports(const ElfFile *file) {
  Strings fields = text_record_in(file, IMPORTS_RECORD);
  Imports imports = {0};
  for (size_t i = 0; i + 2 < fields.count; i += 3)
    PUSH(imports, (Import){fields.items[i], fields.items[i + 1], fields.items[i + 2]});
  return imports;
}

bool is_import_of(const Import *import, const char *file, const char *id, Codes codes) {
  return same(import->identity, is_earlier_hash(import->identity)
                                    ? earlier_code_hash(file, codes)
                                    : digest_name(code_identity(file, id, codes)));
}
