// A map from strings to pointers that keeps the order of insertion. A zeroed table is empty.
#pragma once
#include "base/vector.h"
#include <stdint.h>

typedef struct {
  const char *key; // not copied
  void *value;
  uint64_t hash;
} TableEntry;

typedef struct {
  VECTOR(TableEntry) entries; // EACH_REF(entry, table.entries)
  uint32_t *slots;            // one more than an entry's index; 0 where free
  size_t slot_count;          // a power of two
} Table;

bool table_has(const Table *table, const char *key);
void *table_get(const Table *table, const char *key); // NULL when absent

// Adds the key unless it is there already, and says whether it did.
bool table_add(Table *table, const char *key, const void *value);

// The place of the key's value, NULL for a new key. It is valid until the next key is added.
void **table_place(Table *table, const char *key);

// The key's value, which for a new key is a zeroed `type`.
#define TABLE_ITEM(table, key, type) ((type *)table_item(table, key, sizeof(type)))
void *table_item(Table *table, const char *key, size_t size);

const char *number_key(uint64_t number);
Table copy_of_table(const Table *table); // with the same values
Strings keys_of(const Table *table);
Table set_of_keys(Strings keys);
Strings unique(Strings texts); // the first of each
