#include "device/imports.h"

#include "base/buffer.h"
#include "base/text.h"
#include "device/identity.h"
#include <string.h>

#define FORMAT_LINE "cudasep imports 2"
#define FIRST_FORMAT_LINE "cudasep imports 1"

Bytes imports_record(Modules copies) {
  Buffer record = {0};
  EACH(module, copies) {
    if (!is_shared_library((*module)->object)) continue;
    put_text(&record, FORMAT_LINE); // before each entry, since the linker joins the records of its inputs
    put_text(&record, library_name((*module)->object));
    put_text(&record, (*module)->id);
    Digest identity = module_identity(*module);
    put_bytes(&record, bytes_of(&identity, sizeof identity));
  }
  return contents_of(record);
}

Imports read_imports(const ElfFile *file) {
  const Section *section = section_named(file, IMPORTS_SECTION);
  Bytes rest = section ? section->bytes : (Bytes){0};
  Imports imports = {0};
  for (const char *heading;
       (heading = take_text(&rest)) && IS_ONE_OF(heading, FORMAT_LINE, FIRST_FORMAT_LINE);) {
    Import import = {.library = take_text(&rest)};
    import.id = take_text(&rest);
    size_t size = same(heading, FORMAT_LINE) ? sizeof(Digest) : sizeof(uint64_t);
    if (rest.size < size) break;
    import.identity = bytes_slice(rest, 0, size);
    rest = bytes_slice(rest, size, rest.size - size);
    PUSH(imports, import);
  }
  return imports;
}

bool is_import_of(const Import *import, const char *file, const char *id, Codes codes) {
  if (import->identity.size != sizeof(Digest))
    return little_endian(import->identity, 0, 8) == code_hash(file, codes);
  Digest identity = code_identity(file, id, codes);
  return memcmp(import->identity.data, &identity, sizeof identity) == 0;
}
