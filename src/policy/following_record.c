#include "policy/following_record.h"

#include "policy/rival_record.h"
#include "runtime/private/holder.h"
#include "stored/manifest.h"

bool is_anchor(const char *symbol) { return starts_with(symbol, "__cudasep_family"); }

static uint32_t number_of_anchor(Table *anchors, const char *anchor) {
  uint32_t *number = TABLE_ITEM(anchors, anchor, uint32_t);
  if (!*number) *number = (uint32_t)anchors->entries.count;
  return *number - 1;
}

FollowerTable follower_table(const Following *following) {
  Table anchors = {0};
  EACH(anchor, following->module_anchors) number_of_anchor(&anchors, anchor);
  Buffer variables = {0}, setters = {0};
  NameSlots names = {0};
  EACH_REF(copy, following->copies) {
    if (copy->flags & (COPY_IS_OWN | COPY_IS_HIDDEN)) continue;
    FollowedVariable variable = {hash_of_name(copy->name), number_of_anchor(&anchors, copy->anchor),
                                 copy->flags & COPY_FOLLOWS, (uint32_t)(setters.size / 8),
                                 (uint32_t)copy->setters.count};
    put_bytes(&variables, bytes_of(&variable, sizeof variable));
    EACH(setter, copy->setters) put_number(&setters, hash_of_name(setter), 8);
    NameSlot slot = {variable.name, (uint32_t)names.count, 0};
    PUSH(names, slot);
  }
  if (!names.count) return (FollowerTable){0};
  Bytes name_table = name_table_of(names),
        namers =
            name_table_of(MAP(NameSlots, name, following->namers, (NameSlot){.hash = hash_of_name(name)}));
  FollowingRecord header = {.family_count = (uint32_t)anchors.entries.count,
                            .module_count = (uint32_t)following->module_anchors.count,
                            .variable_count = (uint32_t)names.count,
                            .setter_count = (uint32_t)(setters.size / 8),
                            .variable_slots = (uint32_t)(name_table.size / sizeof(NameSlot)),
                            .namer_slots = (uint32_t)(namers.size / sizeof(NameSlot)),
                            .sees_all_uses = following->sees_all_uses};
  Buffer record = {0};
  const Bytes pieces[] = {bytes_of(&header, sizeof header), contents_of(variables), contents_of(setters),
                          name_table, namers};
  for (size_t i = 0; i < LENGTH(pieces); i++) put_bytes(&record, pieces[i]);
  return (FollowerTable){contents_of(record), keys_of(&anchors), holder_memory_size(&header)};
}

Bytes following_record(VariableCopies copies) {
  Buffer record = {0};
  EACH_REF(copy, copies) {
    put_text(&record, copy->name);
    put_text(&record, copy->anchor);
    put_number(&record, copy->flags, 1);
  }
  return contents_of(record);
}

VariableCopies read_following_record(const ElfFile *file) {
  VariableCopies copies = {0};
  for (Bytes rest = record_in(file, FOLLOWING_RECORD); rest.size;) {
    VariableCopy copy = {.name = take_text(&rest)};
    copy.anchor = take_text(&rest);
    copy.flags = (unsigned)take_number(&rest, 1);
    if (copy.anchor) PUSH(copies, copy);
  }
  return copies;
}
