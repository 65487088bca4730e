#include "policy/binding_record.h"

#include "stored/manifest.h"

#define PRIVATE_PREFIX "__cudasep_own1_"

enum { HASH_DIGITS = 8 };

BindingRecord read_binding_record(const ElfFile *file) {
  BindingRecord record = {.present = has_record(file, BINDINGS_RECORD)};
  EACH(entry, text_record_in(file, BINDINGS_RECORD))
    if (*entry) table_add(&record.symbols, entry + 1, entry);
  EACH(name, text_record_in(file, SHARED_RECORD)) table_add(&record.symbols, name, "s");
  return record;
}

RecordedBinding recorded_binding(const BindingRecord *record, const char *name) {
  const char *entry = table_get(&record->symbols, name);
  return entry ? (RecordedBinding)*entry : RECORDED_NOT;
}

const char *public_name(const char *name) {
  const char *rest = after(name, PRIVATE_PREFIX);
  return rest && strlen(rest) > HASH_DIGITS ? rest + HASH_DIGITS : name;
}

Table call_names_in(Symbols exported) {
  Table by_address = {0}, by_name = {0};
  EACH_REF(symbol, exported)
    if (symbol->defined && starts_with(symbol->name, CALL_PREFIX))
      table_add(&by_address, number_key(symbol->value), symbol);
  if (by_address.entries.count)
    EACH_REF(symbol, exported) {
      const Symbol *second = symbol->defined && symbol->bind == STB_GLOBAL
                                 ? table_get(&by_address, number_key(symbol->value))
                                 : NULL;
      if (second) table_add(&by_name, symbol->name, second);
    }
  return by_name;
}
