#include "link/plan/record.h"

#include "base/memory.h"
#include "base/text.h"
#include <inttypes.h>
#include <string.h>

// The section holds this line, then three strings for each module: id, hash and path.
#define FORMAT_LINE "cudasep modules 1"

const char *module_hash(const Module *module) { return format("%016" PRIx64, bytes_hash(module->fatbin)); }

void write_record(ElfDraft *link, InputObjects objects) {
  Strings fields = {0};
  PUSH(fields, FORMAT_LINE);
  EACH(input, objects)
    EACH(module, (*input)->object->modules)
      ADD(&fields, (*module)->id, module_hash(*module), (*input)->file->path);
  size_t size = 0;
  EACH(field, fields) size += strlen(*field) + 1;
  char *text = allocate(size, 1), *end = text;
  EACH(field, fields) end = stpcpy(end, *field) + 1;
  draft_add_section(link, RECORD_SECTION, (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_EXCLUDE},
                    bytes_of(text, size));
}

Table read_record(const Object *link) {
  const Section *section = section_named(link->elf, RECORD_SECTION);
  Strings fields = {0};
  const char *text = section ? text_of(section->bytes) : NULL;
  for (const char *at = text; section && at < text + section->bytes.size; at += strlen(at) + 1)
    PUSH(fields, at);
  Table record = {0};
  if (!fields.count || !same(fields.items[0], FORMAT_LINE)) return record;
  for (size_t i = 1; i + 2 < fields.count; i += 3) {
    Recorded *entry = NEW(Recorded);
    *entry = (Recorded){fields.items[i + 1], fields.items[i + 2]};
    table_add(&record, fields.items[i], entry);
  }
  return record;
}
