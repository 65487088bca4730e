#include "link/plan/record.h"

#include "stored/manifest.h"

void write_record(ElfDraft *link, InputObjects objects) {
  Buffer record = {0};
  EACH(input, objects)
    EACH(module, input->object->modules) {
      put_text(&record, module->id);
      put_text(&record, digest_name(module_digest(module)));
      put_text(&record, input->file->path);
    }
  add_record(link, MODULES_RECORD, contents_of(record));
}

Table read_record(const Object *link) {
  Strings fields = texts_in(record_in(link->elf, MODULES_RECORD));
  Table record = {0};
  for (size_t i = 0; i + 2 < fields.count; i += 3) {
    Recorded *entry = NEW(Recorded);
    *entry = (Recorded){fields.items[i + 1], fields.items[i + 2]};
    table_add(&record, fields.items[i], entry);
  }
  return record;
}

void write_flags(ElfDraft *link, Strings flags) {
  Buffer record = {0};
  EACH(flag, flags) put_text(&record, flag);
  add_record(link, FLAGS_RECORD, contents_of(record));
}

Strings read_flags(const Object *link) { return texts_in(record_in(link->elf, FLAGS_RECORD)); }
