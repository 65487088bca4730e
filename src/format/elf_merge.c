// Adds one object to the draft of another, as a partial link would, without running a linker.
#include "format/elf_draft.h"

// Where a section of the added object has gone.
typedef struct {
  size_t section; // 0 if it is left out
  uint64_t offset;
} Place;

static Place place_section(ElfDraft *draft, const Section *section) {
  Elf64_Shdr header = section->header;
  // Notes are left out. The draft has a .note.gnu.property of its own, and an object may have only one.
  if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOTE || !header.sh_size) return (Place){0};
  size_t unwind_table = same(section->name, ".eh_frame") ? draft_section_named(draft, section->name) : 0;
  if (unwind_table) {
    Place place = {unwind_table, draft_section_size(draft, unwind_table)};
    draft_append(draft, unwind_table, section->bytes);
    return place;
  }
  // The linker can merge strings only if the references to them are local symbols, and here those become
  // global.
  header.sh_flags &= ~(uint64_t)(SHF_MERGE | SHF_STRINGS);
  header.sh_entsize = 0;
  return (Place){header.sh_type == SHT_NOBITS
                     ? draft_add_zeros(draft, section->name, header)
                     : draft_add_section(draft, section->name, header, section->bytes),
                 0};
}

static size_t add_symbol(ElfDraft *draft, Symbol symbol, Place place, const char *local_name,
                         const Table *supplied) {
  const size_t *known = symbol.defined ? NULL : table_get(supplied, symbol.name);
  if (known) return *known;
  if (!symbol.defined)
    return draft_add_reference(draft, symbol.name, symbol.bind, symbol.type, symbol.visibility);
  if (!place.section) return 0;
  symbol.section = (uint32_t)place.section;
  symbol.value += place.offset;
  if (symbol.type == STT_SECTION) symbol.type = STT_NOTYPE;
  if (symbol.bind == STB_LOCAL) symbol.visibility = STV_HIDDEN;
  size_t index = draft_define(draft, symbol.bind == STB_LOCAL ? local_name : symbol.name, symbol);
  if (symbol.bind == STB_WEAK) draft_weaken(draft, index);
  return index;
}

void draft_add_object(ElfDraft *draft, const ElfFile *file, const char *prefix, const Table *supplied) {
  Place *places = allocate(file->sections.count, sizeof *places);
  EACH_REF(section, file->sections) places[section_index(file, section)] = place_section(draft, section);

  Symbols symbols = read_symbols(file, SHT_SYMTAB);
  size_t *indices = allocate(symbols.count, sizeof *indices);
  Table local_names = {0};
  for (size_t i = 1; i < symbols.count; i++) {
    Symbol symbol = symbols.items[i];
    if (*symbol.name == '$') continue; // AArch64's marks for code and data
    if (symbol.type == STT_SECTION && section_of(file, &symbol)->header.sh_flags & SHF_TLS) continue;
    bool has_own_name = *symbol.name && table_add(&local_names, symbol.name, NULL);
    indices[i] =
        add_symbol(draft, symbol, places[symbol.section],
                   has_own_name ? format("%s%s", prefix, symbol.name) : format("%s%zu", prefix, i), supplied);
  }

  for (uint32_t section = 1; section < file->sections.count; section++)
    EACH_REF(relocation, places[section].section ? relocations_of(file, section) : (Relocations){0}) {
      relocation->offset += places[section].offset;
      relocation->symbol = (uint32_t)indices[relocation->symbol];
      draft_add_relocation(draft, places[section].section, *relocation);
    }
}
