#include "runtime/loaded_files.h"

#include "runtime/meeting.h"
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *address_in(const LoadedFile *file, uintptr_t offset) {
  return (char *)(file->dlpi_addr + offset); // NOLINT(performance-no-int-to-ptr)
}

static const Elf64_Dyn *dynamic_entries(const LoadedFile *file) {
  static const Elf64_Dyn none = {DT_NULL, {0}};
  EACH_SEGMENT(segment, file)
    if (segment->p_type == PT_DYNAMIC) return (const Elf64_Dyn *)address_in(file, segment->p_vaddr);
  return &none;
}

uintptr_t dynamic_value(const LoadedFile *file, int64_t tag) {
  for (const Elf64_Dyn *entry = dynamic_entries(file); entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

// The loader has relocated these entries, except where they are read-only.
const void *dynamic_table(const LoadedFile *file, int64_t tag) {
  uintptr_t value = dynamic_value(file, tag);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (const void *)(value && value < file->dlpi_addr ? value + file->dlpi_addr : value);
}

static const Elf64_Sym *symbol_if_named(const LoadedFile *file, uint32_t index, const char *name) {
  const Elf64_Sym *symbol = (const Elf64_Sym *)dynamic_table(file, DT_SYMTAB) + index;
  bool has_address = symbol->st_shndx != SHN_UNDEF || symbol->st_value;
  return has_address && !strcmp((const char *)dynamic_table(file, DT_STRTAB) + symbol->st_name, name) ? symbol
                                                                                                      : NULL;
}

const Elf64_Sym *symbol_with_address(const LoadedFile *file, const char *name) {
  const uint32_t *table = dynamic_table(file, DT_GNU_HASH),
                 *old_table = table ? NULL : dynamic_table(file, DT_HASH);
  const Elf64_Sym *found = NULL;
  for (uint32_t i = 1; old_table && !found && i < old_table[1]; i++) found = symbol_if_named(file, i, name);
  if (!table || !table[0]) return found;
  uint32_t hash = 5381;
  for (const char *at = name; *at; at++) hash = hash * 33 + (unsigned char)*at;
  const uint32_t *buckets = table + 4 + 2 * table[2], *chain = buckets + table[0];
  for (uint32_t i = buckets[hash % table[0]]; i && !found; i = chain[i - table[1]] & 1 ? 0 : i + 1)
    if ((chain[i - table[1]] | 1) == (hash | 1)) found = symbol_if_named(file, i, name);
  return found;
}

void *exported_by(const LoadedFile *file, const char *name) {
  const Elf64_Sym *symbol = symbol_with_address(file, name);
  return symbol && symbol->st_shndx != SHN_UNDEF ? address_in(file, symbol->st_value) : NULL;
}

const char *name_of_file(const LoadedFile *file) {
  return *file->dlpi_name ? file->dlpi_name : "the program";
}

const char *soname_of(const LoadedFile *file) {
  uintptr_t offset = dynamic_value(file, DT_SONAME);
  const char *slash = strrchr(file->dlpi_name, '/');
  if (offset) return (const char *)dynamic_table(file, DT_STRTAB) + offset;
  return slash ? slash + 1 : file->dlpi_name;
}

const char **libraries_needed_by(const LoadedFile *file) {
  size_t count = 0;
  for (const Elf64_Dyn *entry = dynamic_entries(file); entry->d_tag != DT_NULL; entry++) count++;
  const char **names = carried_allocate(count + 1, sizeof(char *)), **end = names;
  for (const Elf64_Dyn *entry = dynamic_entries(file); entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag != DT_NEEDED) continue;
    const char *name = (const char *)dynamic_table(file, DT_STRTAB) + entry->d_un.d_val;
    *end++ = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
  }
  return names;
}

bool lies_in_file(const LoadedFile *file, const void *address, size_t size, unsigned access) {
  bool is_inside = false;
  EACH_SEGMENT(segment, file) {
    uintptr_t offset = (uintptr_t)address - file->dlpi_addr - segment->p_vaddr;
    if (offset >= segment->p_memsz || size > segment->p_memsz - offset) continue;
    if (segment->p_type == PT_GNU_RELRO && access & PF_W) return false;
    is_inside |= segment->p_type == PT_LOAD && (segment->p_flags & access) == access;
  }
  return is_inside;
}

bool has_dynamic_string(const LoadedFile *file, const char *part) {
  const char *strings = dynamic_table(file, DT_STRTAB);
  return strings && memmem(strings, dynamic_value(file, DT_STRSZ), part, strlen(part));
}

bool is_relocated(const LoadedFile *file) {
  void *const *constructors = dynamic_table(file, DT_INIT_ARRAY);
  return !dynamic_value(file, DT_INIT_ARRAYSZ) || lies_in_file(file, *constructors, 1, PF_X);
}

void *next_signed_mark(const LoadedFile *file, const char *signature, size_t *position, unsigned *kind) {
  enum { OTHERS_AHEAD = 8, SIGNATURE_AT = 8, KIND_AT = 15, DISTANCE_AT = 16, MARK_SIZE = 24 };
  char *const *constructors = dynamic_table(file, DT_INIT_ARRAY);
  size_t count = dynamic_value(file, DT_INIT_ARRAYSZ) / sizeof *constructors;
  // A sanitizer's constructors may come first. One of a file that is still being loaded points nowhere.
  for (size_t last = *position + OTHERS_AHEAD; *position < count && *position < last;) {
    char *mark = constructors[(*position)++];
    if (!lies_in_file(file, mark, MARK_SIZE, PF_R | PF_X) ||
        memcmp(mark + SIGNATURE_AT, signature, KIND_AT - SIGNATURE_AT) != 0)
      continue;
    int64_t distance;
    memcpy(&distance, mark + DISTANCE_AT, sizeof distance);
    *kind = (unsigned char)mark[KIND_AT];
    return mark + DISTANCE_AT + distance;
  }
  return NULL;
}

void *next_mark(const LoadedFile *file, size_t *position, unsigned *kind) {
  return next_signed_mark(file, MARK_SIGNATURE, position, kind);
}

// Some linkers put notes of different alignments into one segment, which then cannot be walked in order.
Elf64_Nhdr *next_note(const LoadedFile *file, size_t *position) {
  size_t seen = 0;
  EACH_SEGMENT(segment, file)
    for (size_t at = 0; segment->p_type == PT_NOTE && at + NOTE_SIZE <= segment->p_memsz; at += 4) {
      Elf64_Nhdr *note = (Elf64_Nhdr *)address_in(file, segment->p_vaddr + at);
      if (!lies_in_file(file, note, NOTE_SIZE, PF_R) || note->n_namesz != sizeof NOTE_OWNER ||
          note->n_descsz != sizeof(int64_t) || memcmp(note + 1, NOTE_OWNER, sizeof NOTE_OWNER) != 0 ||
          seen++ < *position)
        continue;
      ++*position;
      return note;
    }
  return NULL;
}

void overwrite_in_file(const LoadedFile *file, void *place, const void *bytes, size_t size) {
  char *page = (char *)place - (uintptr_t)place % (size_t)getpagesize();
  size_t span = (size_t)((char *)place - page) + size;
  int access = PROT_READ | (lies_in_file(file, place, size, PF_X) ? PROT_EXEC : 0);
  bool is_writable = lies_in_file(file, place, size, PF_W);
  if (is_writable || !mprotect(page, span, access | PROT_WRITE)) memcpy(place, bytes, size);
  if (!is_writable) mprotect(page, span, access);
}
