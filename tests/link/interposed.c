// interposed FIRST SECOND: opens both libraries, and lists the symbols that SECOND defines and yet takes from
// FIRST, as its relocated references show.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

static ElfW(Addr) dynamic_entry(const struct link_map *file, long tag) {
  for (const ElfW(Dyn) *entry = file->l_ld; entry->d_tag; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  return 0;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static void list(const struct link_map *first, const struct link_map *second, long table_tag, long size_tag) {
  const ElfW(Sym) *symbols = (void *)dynamic_entry(second, DT_SYMTAB);
  const ElfW(Rela) *table = (void *)dynamic_entry(second, table_tag);
  for (size_t i = 0; i < dynamic_entry(second, size_tag) / sizeof *table; i++) {
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
    Dl_info target;
    if (symbol->st_shndx != SHN_UNDEF && dladdr(*(void **)(second->l_addr + table[i].r_offset), &target) &&
        (ElfW(Addr))target.dli_fbase == first->l_addr)
      puts((char *)dynamic_entry(second, DT_STRTAB) + symbol->st_name);
  }
}
// NOLINTEND(performance-no-int-to-ptr)

int main(int count, char **paths) {
  const struct link_map *first = count == 3 ? dlopen(paths[1], RTLD_NOW | RTLD_GLOBAL) : NULL,
                        *second = first ? dlopen(paths[2], RTLD_NOW | RTLD_GLOBAL) : NULL;
  if (!second) {
    fprintf(stderr, "interposed: %s\n", dlerror());
    return 1;
  }
  list(first, second, DT_RELA, DT_RELASZ);
  list(first, second, DT_JMPREL, DT_PLTRELSZ);
  return 0;
}
