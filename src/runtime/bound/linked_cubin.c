#include "runtime/bound/linked_cubin.h"

#include <elf.h>
#include <string.h>

typedef struct {
  unsigned char *start;
  Elf64_Shdr *sections;
  size_t section_count;
} CubinView;

static CubinView view_of(unsigned char *cubin) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin;
  Elf64_Shdr *sections = (Elf64_Shdr *)(cubin + header->e_shoff);
  return (CubinView){cubin, sections, header->e_shnum ? header->e_shnum : sections->sh_size};
}

static const char *name_in(CubinView view, const Elf64_Shdr *table, const Elf64_Sym *symbol) {
  return (const char *)view.start + view.sections[table->sh_link].sh_offset + symbol->st_name;
}

void undefine_variables(unsigned char *cubin, const Map *names) {
  CubinView view = view_of(cubin);
  for (const Elf64_Shdr *table = view.sections; table < view.sections + view.section_count; table++) {
    if (!is_cubin_symbol_table(table)) continue;
    Elf64_Sym *symbols = (Elf64_Sym *)(cubin + table->sh_offset);
    for (Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++)
      if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC &&
          map_get(names, joined_hash(name_in(view, table, symbol))))
        *symbol = (Elf64_Sym){.st_name = symbol->st_name,
                              .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                              .st_size = symbol->st_size};
  }
}
