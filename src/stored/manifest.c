#include "stored/manifest.h"

#include "stored/earlier_sections.h"

#define HEADING "cudasep manifest 1"

static const char *section_for(RecordKind kind) {
  return kind <= FLAGS_RECORD ? ".cudasep.manifest.link" : ".cudasep.manifest";
}

static void put_record(Buffer *manifest, uint64_t kind, Bytes contents) {
  put_text(manifest, HEADING);
  put_number(manifest, kind, 1);
  put_number(manifest, contents.size, 4);
  put_bytes(manifest, contents);
}

void add_record(ElfDraft *draft, RecordKind kind, Bytes contents) {
  size_t section = draft_section_named(draft, section_for(kind));
  Elf64_Shdr header = {
      .sh_type = SHT_PROGBITS, .sh_flags = kind <= FLAGS_RECORD ? SHF_EXCLUDE : 0, .sh_addralign = 1};
  if (!section) section = draft_add_section(draft, section_for(kind), header, (Bytes){0});
  Buffer record = {0};
  put_record(&record, kind, contents);
  draft_append(draft, section, contents_of(record));
}

// Takes the next record off `rest`. A later version, or damage, ends the list.
static bool take_record(Bytes *rest, uint64_t *kind, Bytes *contents) {
  const char *heading = take_text(rest);
  *kind = take_number(rest, 1);
  uint64_t size = take_number(rest, 4);
  if (!heading || !same(heading, HEADING) || size > rest->size) return false;
  *contents = bytes_slice(*rest, 0, size);
  *rest = bytes_from(*rest, size);
  return true;
}

static bool find_records(const ElfFile *file, RecordKind wanted, Buffer *all) {
  Bytes rest = section_bytes(file, section_for(wanted)), contents;
  bool found = false;
  for (uint64_t kind; take_record(&rest, &kind, &contents);) {
    if (kind == wanted && all) put_bytes(all, contents);
    found |= kind == wanted;
  }
  return found;
}

bool has_record(const ElfFile *file, RecordKind kind) {
  return find_records(file, kind, NULL) || earlier_section(file, kind);
}

Bytes record_in(const ElfFile *file, RecordKind kind) {
  Buffer all = {0};
  find_records(file, kind, &all);
  convert_earlier_section(file, kind, &all);
  return contents_of(all);
}

void remove_record(const ElfFile *file, ElfDraft *copy, RecordKind unwanted) {
  const Section *earlier = earlier_section(file, unwanted);
  if (earlier) draft_set_contents(copy, section_index(file, earlier), (Bytes){0});
  size_t section = draft_section_named(copy, section_for(unwanted));
  if (!section) return;
  Buffer kept = {0};
  Bytes rest = draft_contents(copy, section), contents;
  for (uint64_t kind; take_record(&rest, &kind, &contents);)
    if (kind != unwanted) put_record(&kept, kind, contents);
  draft_set_contents(copy, section, contents_of(kept));
}

void add_text_record(ElfDraft *draft, RecordKind kind, Strings texts) {
  Buffer record = {0};
  EACH(text, texts) put_text(&record, text);
  add_record(draft, kind, contents_of(record));
}

Strings text_record_in(const ElfFile *file, RecordKind kind) { return texts_in(record_in(file, kind)); }
