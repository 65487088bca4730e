#include "policy/binding_record.h"

#include "stored/manifest.h"

#define PRIVATE_PREFIX "__cudasep_own1_"

enum { HASH_DIGITS = 8 };

Bytes binding_record(const Bindings *bindings) {
  Buffer record = {0};
  EACH(entry, bindings->bound.entries) {
    const Bound *bound = entry->value;
    bool is_overridable = bound->kind == BOUND_FUNCTION && bound->symbol->bind == STB_GLOBAL;
    if (!is_preemptible(bound->symbol) || !(bound->asked || is_overridable || bound->kind == BOUND_DATA))
      continue;
    if (bound->perhaps_absent || !(bound->used_inside || bound->asked)) continue;
    put_number(&record,
               bound->asked     ? RECORDED_ASKED
               : is_overridable ? RECORDED_FUNCTION
                                : RECORDED_DATA,
               1);
    put_text(&record, entry->key);
  }
  EACH(name, bindings->shared) {
    put_number(&record, RECORDED_SHARED, 1);
    put_text(&record, name);
  }
  return contents_of(record);
}

BindingRecord read_binding_record(const ElfFile *file) {
  BindingRecord record = {.present = has_record(file, BINDINGS_RECORD)};
  EACH(entry, text_record_in(file, BINDINGS_RECORD))
    if (*entry) table_add(&record.symbols, entry + 1, entry);
  return record;
}

RecordedBinding recorded_binding(const BindingRecord *record, const char *name) {
  const char *entry = table_get(&record->symbols, name);
  return entry ? (RecordedBinding)*entry : RECORDED_NOT;
}

const char *private_name(const char *library, const char *name) {
  return format(PRIVATE_PREFIX "%08" PRIx32 "%s", (uint32_t)text_hash(library), name);
}

const char *public_name(const char *name) {
  const char *rest = after(name, PRIVATE_PREFIX);
  return rest && strlen(rest) > HASH_DIGITS ? rest + HASH_DIGITS : name;
}

const char *call_name(const char *library, const char *name) {
  Digest digest = digest_of_text(library);
  digest_text(&digest, name);
  return format(CALL_PREFIX "%016" PRIx64, digest.low);
}

Table call_names_in(Symbols exported) {
  Table by_address = {0}, by_name = {0};
  EACH(symbol, exported)
    if (symbol->defined && starts_with(symbol->name, CALL_PREFIX))
      table_add(&by_address, number_key(symbol->value), symbol);
  if (by_address.entries.count)
    EACH(symbol, exported) {
      const Symbol *second = symbol->defined && symbol->bind == STB_GLOBAL
                                 ? table_get(&by_address, number_key(symbol->value))
                                 : NULL;
      if (second) table_add(&by_name, symbol->name, second);
    }
  return by_name;
}
