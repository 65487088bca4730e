// Looks into the files that are loaded in this process, whatever their scopes. dlsym cannot do that without
// opening each, which would run its constructors early.
#pragma once
#include <link.h>
#include <stdint.h>
#include <string.h>

static inline uintptr_t dynamic_value(const struct dl_phdr_info *file, int64_t tag) {
  for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
    if (segment->p_type != PT_DYNAMIC) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(file->dlpi_addr + segment->p_vaddr);
         entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The loader has relocated these entries, except where they are read-only. NULL if there is no such table.
static inline const void *dynamic_table(const struct dl_phdr_info *file, int64_t tag) {
  uintptr_t value = dynamic_value(file, tag);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (const void *)(value && value < file->dlpi_addr ? value + file->dlpi_addr : value);
}

static inline void *definition_if_named(const struct dl_phdr_info *file, uint32_t index, const char *name) {
  const Elf64_Sym *symbol = (const Elf64_Sym *)dynamic_table(file, DT_SYMTAB) + index;
  if (symbol->st_shndx == SHN_UNDEF ||
      strcmp((const char *)dynamic_table(file, DT_STRTAB) + symbol->st_name, name) != 0)
    return NULL;
  return (void *)(file->dlpi_addr + symbol->st_value); // NOLINT(performance-no-int-to-ptr)
}

// The file's own definition of a symbol that it exports, or NULL.
static inline void *exported_by(const struct dl_phdr_info *file, const char *name) {
  const uint32_t *table = dynamic_table(file, DT_GNU_HASH), *old_table = dynamic_table(file, DT_HASH);
  void *found = NULL;
  for (uint32_t i = 1; !table && old_table && !found && i < old_table[1]; i++)
    found = definition_if_named(file, i, name);
  if (!table || !table[0]) return found;
  uint32_t hash = 5381;
  for (const char *at = name; *at; at++) hash = hash * 33 + (unsigned char)*at;
  const uint32_t *buckets = table + 4 + 2 * table[2], *chain = buckets + table[0];
  for (uint32_t i = buckets[hash % table[0]]; i && !found; i = chain[i - table[1]] & 1 ? 0 : i + 1)
    found = definition_if_named(file, i, name);
  return found;
}
