#include "device/imports.h"

#include "base/buffer.h"
#include "base/text.h"

#define FORMAT_LINE "cudasep imports 1"

Bytes imports_record(Modules copies) {
  Buffer record = {0};
  EACH(module, copies) {
    if (!is_shared_library((*module)->object)) continue;
    put_text(&record, FORMAT_LINE); // before each entry, since the linker joins the records of its inputs
    put_text(&record, library_name((*module)->object));
    put_text(&record, (*module)->id);
    put_number(&record, code_hash((*module)->object->name, (*module)->codes), 8);
  }
  return contents_of(record);
}

Imports read_imports(const ElfFile *file) {
  const Section *section = section_named(file, IMPORTS_SECTION);
  Bytes rest = section ? section->bytes : (Bytes){0};
  Imports imports = {0};
  for (const char *heading; (heading = take_text(&rest)) && same(heading, FORMAT_LINE);) {
    Import import = {.library = take_text(&rest)};
    import.id = take_text(&rest);
    import.hash = take_number(&rest, 8);
    if (import.id) PUSH(imports, import);
  }
  return imports;
}
