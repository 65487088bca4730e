#include "runtime/joined/linked_cubin.h"

#include <elf.h>
#include <string.h>

// From sm_100 on, a second form of the code has a symbol table of its own.
enum { SHT_SECOND_SYMTAB = 0x70000085, SHT_CALL_GRAPH = 0x70000001 };
// The call graph is a list of pairs, in runs that each start with a pair of 0 and one of these.
enum { RUN_OF_CALLS = -1, RUN_OF_TAKEN_ADDRESSES = -2 };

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

static const Elf64_Shdr *first_section(CubinView view, uint32_t type) {
  for (size_t i = 0; i < view.section_count; i++)
    if (view.sections[i].sh_type == type) return &view.sections[i];
  return view.sections; // which is empty
}

static const char *name_in(CubinView view, const Elf64_Shdr *table, const Elf64_Sym *symbol) {
  return (const char *)view.start + view.sections[table->sh_link].sh_offset + symbol->st_name;
}

void undefine_variables(unsigned char *cubin, const Map *names) {
  CubinView view = view_of(cubin);
  for (const Elf64_Shdr *table = view.sections; table < view.sections + view.section_count; table++) {
    if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_SECOND_SYMTAB) continue;
    Elf64_Sym *symbols = (Elf64_Sym *)(cubin + table->sh_offset);
    for (Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++)
      if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC &&
          map_get(names, joined_hash(name_in(view, table, symbol))))
        *symbol = (Elf64_Sym){.st_name = symbol->st_name,
                              .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                              .st_size = symbol->st_size};
  }
}

// A flag for each symbol: whether it is a function whose address is taken, or one that such a function calls.
static bool *functions_behind_pointers(CubinView view, size_t symbol_count) {
  const Elf64_Shdr *graph = first_section(view, SHT_CALL_GRAPH);
  const int32_t *pairs = (const int32_t *)(view.start + graph->sh_offset),
                *end = pairs + graph->sh_size / sizeof *pairs;
  bool *reached = carried_allocate(symbol_count, sizeof *reached);
  for (bool has_grown = graph->sh_type; has_grown;) {
    has_grown = false;
    int32_t run = 0;
    for (const int32_t *pair = pairs; pair < end; pair += 2) {
      if (!pair[0]) run = pair[1];
      if (!pair[0] || (size_t)pair[0] >= symbol_count) continue;
      size_t next = run == RUN_OF_TAKEN_ADDRESSES             ? (size_t)pair[0]
                    : run == RUN_OF_CALLS && reached[pair[0]] ? (size_t)pair[1]
                                                              : 0;
      if (!next || next >= symbol_count || reached[next]) continue;
      reached[next] = has_grown = true;
    }
  }
  return reached;
}

static const unsigned char *code_of(CubinView view, const Elf64_Sym *function) {
  return view.start + view.sections[function->st_shndx].sh_offset + function->st_value;
}

static bool has_code(const Elf64_Sym *symbol) {
  return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx && symbol->st_shndx < SHN_LORESERVE;
}

const char *changed_function(unsigned char *base, unsigned char *cubin) {
  CubinView before = view_of(base), now = view_of(cubin);
  const Elf64_Shdr *old_table = first_section(before, SHT_SYMTAB),
                   *new_table = first_section(now, SHT_SYMTAB);
  Elf64_Sym *old_symbols = (Elf64_Sym *)(base + old_table->sh_offset),
            *new_symbols = (Elf64_Sym *)(cubin + new_table->sh_offset);
  size_t old_count = old_table->sh_size / sizeof(Elf64_Sym);
  Map by_name = {0};
  for (Elf64_Sym *symbol = new_symbols; symbol < new_symbols + new_table->sh_size / sizeof *symbol; symbol++)
    if (has_code(symbol)) map_put(&by_name, joined_hash(name_in(now, new_table, symbol)), symbol);
  bool *reached = functions_behind_pointers(before, old_count);
  const char *changed = NULL;
  for (size_t i = 0; i < old_count && !changed; i++) {
    const Elf64_Sym *old = &old_symbols[i];
    if (!reached[i] || !has_code(old)) continue;
    const Elf64_Sym *symbol = map_get(&by_name, joined_hash(name_in(before, old_table, old)));
    if (!symbol || symbol->st_size != old->st_size ||
        memcmp(code_of(now, symbol), code_of(before, old), old->st_size) != 0)
      changed = name_in(before, old_table, old);
  }
  carried_free(reached);
  map_clear(&by_name);
  return changed;
}
