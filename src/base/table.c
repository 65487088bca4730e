#include "base/table.h"

#include "base/memory.h"
#include "base/text.h"
#include <inttypes.h>

// The key's slot, or the free one where it belongs.
static uint32_t *find_slot(const Table *table, const char *key, uint64_t hash) {
  for (size_t at = hash;; at++) {
    uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
    if (!*slot) return slot;
    const TableEntry *entry = &table->entries.items[*slot - 1];
    if (entry->hash == hash && same(entry->key, key)) return slot;
  }
}

static const TableEntry *find_entry(const Table *table, const char *key) {
  uint32_t slot = table->entries.count ? *find_slot(table, key, text_hash(key)) : 0;
  return slot ? &table->entries.items[slot - 1] : NULL;
}

static void grow(Table *table) {
  table->slot_count = table->slot_count ? 4 * table->slot_count : 16;
  table->slots = allocate(table->slot_count, sizeof *table->slots);
  uint32_t number = 0;
  EACH_REF(entry, table->entries) *find_slot(table, entry->key, entry->hash) = ++number;
}

bool table_has(const Table *table, const char *key) { return find_entry(table, key); }

void *table_get(const Table *table, const char *key) {
  const TableEntry *entry = find_entry(table, key);
  return entry ? entry->value : NULL;
}

void **table_place(Table *table, const char *key) {
  if (2 * table->entries.count >= table->slot_count) grow(table);
  uint64_t hash = text_hash(key);
  uint32_t *slot = find_slot(table, key, hash);
  if (!*slot) {
    PUSH(table->entries, (TableEntry){key, NULL, hash});
    *slot = (uint32_t)table->entries.count;
  }
  return &table->entries.items[*slot - 1].value;
}

void *table_item(Table *table, const char *key, size_t size) {
  void **place = table_place(table, key);
  if (!*place) *place = allocate(1, size);
  return *place;
}

bool table_add(Table *table, const char *key, const void *value) {
  size_t before = table->entries.count;
  void **place = table_place(table, key);
  if (table->entries.count == before) return false;
  *place = (void *)value;
  return true;
}

const char *number_key(uint64_t number) { return format("%" PRIx64, number); }

Strings keys_of(const Table *table) { return MAP_REF(Strings, entry, table->entries, entry->key); }

Table copy_of_table(const Table *table) {
  Table copy = {0};
  EACH_REF(entry, table->entries) table_add(&copy, entry->key, entry->value);
  return copy;
}

Table set_of_keys(Strings keys) {
  Table set = {0};
  EACH(key, keys) table_add(&set, key, NULL);
  return set;
}

Strings unique(Strings texts) {
  Table seen = set_of_keys(texts);
  return keys_of(&seen);
}
