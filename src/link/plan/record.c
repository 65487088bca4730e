#include "link/plan/record.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include <inttypes.h>
#include <string.h>

// The section holds this line, then three strings for each module: id, hash and path.
#define FORMAT_LINE "cudasep modules 2"
#define FIRST_FORMAT_LINE "cudasep modules 1"

bool is_as_recorded(const Recorded *recorded, Module *module) {
  bool is_first_format = strlen(recorded->hash) == 2 * sizeof(uint64_t);
  return same(recorded->hash, is_first_format ? format("%016" PRIx64, module_bytes_hash(module))
                                              : digest_name(module_digest(module)));
}

void write_record(ElfDraft *link, InputObjects objects) {
  Buffer record = {0};
  put_text(&record, FORMAT_LINE);
  EACH(input, objects)
    EACH(module, (*input)->object->modules) {
      put_text(&record, (*module)->id);
      put_text(&record, digest_name(module_digest(*module)));
      put_text(&record, (*input)->file->path);
    }
  draft_add_section(link, RECORD_SECTION, (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_EXCLUDE},
                    contents_of(record));
}

Table read_record(const Object *link) {
  const Section *section = section_named(link->elf, RECORD_SECTION);
  Bytes rest = section ? section->bytes : (Bytes){0};
  const char *heading = take_text(&rest);
  Table record = {0};
  while (heading && IS_ONE_OF(heading, FORMAT_LINE, FIRST_FORMAT_LINE) && rest.size) {
    const char *id = take_text(&rest);
    Recorded *entry = NEW(Recorded);
    entry->hash = take_text(&rest);
    entry->path = take_text(&rest);
    if (entry->path) table_add(&record, id, entry);
  }
  return record;
}

#define FLAGS_SECTION ".cudasep.flags"
#define FLAGS_LINE "cudasep flags 1"

void write_flags(ElfDraft *link, Strings flags) {
  Buffer record = {0};
  put_text(&record, FLAGS_LINE);
  EACH(flag, flags) put_text(&record, *flag);
  draft_add_section(link, FLAGS_SECTION, (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_EXCLUDE},
                    contents_of(record));
}

Strings read_flags(const Object *link) {
  const Section *section = section_named(link->elf, FLAGS_SECTION);
  Bytes rest = section ? section->bytes : (Bytes){0};
  const char *heading = take_text(&rest);
  Strings flags = {0};
  for (const char *flag; heading && same(heading, FLAGS_LINE) && (flag = take_text(&rest));)
    PUSH(flags, flag);
  return flags;
}
