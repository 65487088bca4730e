#include "device/imports.h"

#include "device/identity.h"
#include "stored/earlier_sections.h"
#include "stored/manifest.h"

Bytes imports_record(Modules copies) {
  Buffer record = {0};
  EACH(module, copies) {
    if (!is_shared_library(module->object)) continue;
    put_text(&record, library_name(module->object));
    put_text(&record, module->id);
    put_text(&record, digest_name(module_identity(module)));
  }
  return contents_of(record);
}

Imports read_imports(const ElfFile *file) {
  Strings fields = texts_in(record_in(file, IMPORTS_RECORD));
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
