#include "link/plan/record.h"

#include "stored/manifest.h"

void write_record(ElfDraft *link, InputObjects objects) {
  Strings fields = {0};
  EACH(input, objects)
    EACH(module, input->object->modules)
      ADD(&fields, module->id, digest_name(module_digest(module)), input->file->path);
  add_text_record(link, MODULES_RECORD, fields);
}

Table read_record(const Object *link) {
  Strings fields = text_record_in(link->elf, MODULES_RECORD);
  Table record = {0};
  for (size_t i = 0; i + 2 < fields.count; i += 3) {
    Recorded *entry = NEW(Recorded);
    *entry = (Recorded){fields.items[i + 1], fields.items[i + 2]};
    table_add(&record, fields.items[i], entry);
  }
  return record;
}
