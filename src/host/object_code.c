// Reads the host code of objects as if they had been linked: gives each section an address, resolves the
// symbols and applies the relocations. Of the sections that several objects repeat (inline functions and
// templates), only the first copy is kept, as in a real link.
#include "host/host_code.h"

#include "host/addresses.h"

enum { FIRST_ADDRESS = 1 << 12, GAP = 64 }; // an offset just past a section must not lie in the next

typedef struct {
  const Object *object;
  size_t index;       // among the objects given
  uint64_t *sections; // the address of each; 0 for one that is left out
  uint32_t *globals;  // for each symbol, one more than its index in the host's; 0 for a local one
} Placed;

typedef struct {
  HostCode *host;
  Table groups;  // signatures of the section groups seen so far
  Table globals; // name -> one more than its index in the host's symbols
  uint64_t next_address;
} Layout;

static bool is_static_runtime(const Object *object) {
  return ANY_REF(symbol, object->symbols,
                 symbol->defined && symbol->bind != STB_LOCAL &&
                     same(symbol->name, "__cudaRegisterFatBinary"));
}

static bool *repeated_sections(Layout *layout, const Object *object) {
  bool *repeated = allocate(object->elf->sections.count, sizeof *repeated);
  EACH_REF(group, object->elf->sections) {
    if (!is_comdat_group(group) || group->header.sh_info >= object->symbols.count) continue;
    const char *signature = object->symbols.items[group->header.sh_info].name;
    if (!*signature || table_add(&layout->groups, signature, NULL)) continue;
    EACH(member, group_members(object->elf, group)) repeated[member] = true;
  }
  return repeated;
}

static void place_sections(Layout *layout, Placed *placed) {
  const ElfFile *file = placed->object->elf;
  const bool *repeated = repeated_sections(layout, placed->object);
  placed->sections = allocate(file->sections.count, sizeof *placed->sections);
  for (size_t i = 1; i < file->sections.count; i++) {
    const Section *section = &file->sections.items[i];
    uint64_t size = section->header.sh_size % (UINT64_C(1) << 40);
    if (repeated[i] || !(section->header.sh_flags & SHF_ALLOC) || !size || same(section->name, ".eh_frame") ||
        starts_with(section->name, ".gcc_except_table"))
      continue;
    uint64_t address = layout->next_address;
    placed->sections[i] = address;
    layout->next_address += (size + 2 * GAP) / GAP * GAP;
    PUSH(layout->host->area_starts, address);
    PUSH(layout->host->areas, (Area){.address = address,
                                     .size = size,
                                     .kind = kind_of_section(section),
                                     .name = section->name,
                                     .bytes = section->bytes,
                                     .repeatable = section->header.sh_flags & SHF_GROUP,
                                     .object = placed->index});
    if (section->header.sh_flags & SHF_EXECINSTR) PUSH(layout->host->starts, address);
  }
}

static HostSymbol host_symbol(const Placed *placed, const Symbol *symbol) {
  const Elf64_Shdr *section = &section_of(placed->object->elf, symbol)->header;
  uint64_t base = placed->sections[symbol->section];
  bool is_hook =
      symbol->bind == STB_WEAK && (section->sh_flags & (SHF_EXECINSTR | SHF_GROUP)) == SHF_EXECINSTR;
  return (HostSymbol){.name = symbol->name,
                      .address = base + symbol->value,
                      .size = symbol->size,
                      .type = symbol->type,
                      .bind = symbol->bind,
                      .visibility = symbol->visibility,
                      .defined = base != 0,
                      .is_hook = is_hook,
                      .object = placed->index};
}

// Among the visibilities other than the default, a lower number is stricter.
static uint8_t stricter(uint8_t a, uint8_t b) { return !a || (b && b < a) ? b : a; }

static uint32_t add_global(Layout *layout, HostSymbol symbol) {
  const char *version = strstr(symbol.name, "@@"); // plain references find a default version
  if (version) symbol.name = copy_text(symbol.name, (size_t)(version - symbol.name));
  void **place = table_place(&layout->globals, symbol.name);
  if (!*place) {
    PUSH(layout->host->symbols, symbol);
    *place = (void *)layout->host->symbols.count; // NOLINT(performance-no-int-to-ptr): an index
  }
  HostSymbol *known = &layout->host->symbols.items[(uintptr_t)*place - 1];
  symbol.visibility = stricter(known->visibility, symbol.visibility);
  known->visibility = symbol.visibility;
  if (symbol.defined && (!known->defined || (known->bind == STB_WEAK && symbol.bind == STB_GLOBAL)))
    *known = symbol;
  return (uint32_t)(uintptr_t)*place;
}

static void add_symbols(Layout *layout, Placed *placed) {
  HostCode *host = layout->host;
  Symbols symbols = placed->object->symbols;
  placed->globals = allocate(symbols.count, sizeof *placed->globals);
  for (size_t i = 1; i < symbols.count; i++) {
    HostSymbol symbol = host_symbol(placed, &symbols.items[i]);
    if (symbol.bind != STB_LOCAL) placed->globals[i] = add_global(layout, symbol);
    if (!symbol.defined) continue;
    if (is_function(&symbol)) PUSH(host->starts, symbol.address);
    if (symbol.type != STT_OBJECT && symbol.type != STT_TLS) continue;
    PUSH(host->bounds, symbol.address);
    PUSH(host->bounds, symbol.address + symbol.size);
    if (symbol.bind == STB_LOCAL) PUSH(host->local_data, symbol);
  }
}

static uint64_t resolve(const HostCode *host, const Placed *placed, uint32_t index) {
  if (index >= placed->object->symbols.count)
    fail_as_damaged(placed->object->name, "a relocation names no symbol");
  if (placed->globals[index]) return host->symbols.items[placed->globals[index] - 1].address;
  const Symbol *symbol = &placed->object->symbols.items[index];
  return placed->sections[symbol->section] ? placed->sections[symbol->section] + symbol->value : 0;
}

static void add_fixups(HostCode *host, const Placed *placed, size_t index, const Section *table) {
  const Elf64_Shdr *section = &placed->object->elf->sections.items[index].header;
  size_t first = host->fixups.count;
  bool sorted = true;
  Relocations relocations = read_relocations(placed->object->elf, table);
  EACH_REF(relocation, relocations) {
    Fixup fixup = {placed->sections[index] + relocation->offset, resolve(host, placed, relocation->symbol),
                   (int32_t)relocation->addend, host->processor->fixup_kind(relocation->type)};
    // In data, only absolute pointers count. The relative ones are jump tables, which lead back into their
    // own function.
    bool counts = section->sh_flags & SHF_EXECINSTR ? fixup.kind != FIXUP_NONE : fixup.kind == FIXUP_POINTER;
    if (!counts || !fixup.symbol || relocation->offset >= section->sh_size) continue;
    if (section->sh_type == SHT_INIT_ARRAY) PUSH(host->constructors, fixup.symbol + (uint64_t)fixup.addend);
    sorted &= host->fixups.count == first || LAST(host->fixups).place <= fixup.place;
    PUSH(host->fixups, fixup);
  }
  release(relocations.items);
  if (!sorted) qsort(host->fixups.items + first, host->fixups.count - first, sizeof(Fixup), by_address);
}

static void apply_relocations(HostCode *host, const Placed *placed) {
  const ElfFile *file = placed->object->elf;
  refuse_unread_relocations(file);
  const Section **tables = allocate(file->sections.count, sizeof *tables);
  EACH_REF(table, file->sections)
    if (table->header.sh_type == SHT_RELA && table->header.sh_info < file->sections.count)
      tables[table->header.sh_info] = table;
  for (size_t i = 1; i < file->sections.count; i++)
    if (tables[i] && placed->sections[i]) add_fixups(host, placed, i, tables[i]);
}

// An object for link-time optimization has symbols, but no code to read. To be safe, all of its functions and
// vtables are placed at one address, as one function that refers to every symbol of the object.
static Placed place_opaque_object(Layout *layout, const Object *object, size_t index) {
  HostCode *host = layout->host;
  Placed placed = {object, index, allocate(1, sizeof(uint64_t)),
                   allocate(object->symbols.count, sizeof(uint32_t))};
  uint64_t address = layout->next_address;
  placed.sections[0] = address;
  layout->next_address += 2 * GAP;
  PUSH(host->area_starts, address);
  PUSH(host->areas, (Area){.address = address, .size = 1, .kind = AREA_CODE, .name = "", .object = index});
  PUSH(host->starts, address);
  for (size_t i = 1; i < object->symbols.count; i++) {
    const Symbol *symbol = &object->symbols.items[i];
    bool is_code = symbol->defined && (symbol->type == STT_FUNC || is_vtable(symbol->name));
    placed.globals[i] = add_global(layout, (HostSymbol){.name = symbol->name,
                                                        .address = address,
                                                        .type = symbol->type,
                                                        .bind = symbol->bind,
                                                        .visibility = symbol->visibility,
                                                        .defined = is_code,
                                                        .object = index});
  }
  return placed;
}

static void name_all_symbols(HostCode *host, const Placed *placed) {
  for (uint32_t i = 1; i < placed->object->symbols.count; i++)
    PUSH(host->fixups, (Fixup){placed->sections[0], resolve(host, placed, i), 0, FIXUP_ADDRESS});
}

HostCode *read_object_code(Objects objects) {
  Layout layout = {.host = NEW(HostCode), .next_address = FIRST_ADDRESS};
  HostCode *host = layout.host;
  VECTOR(Placed) all = {0};
  EACH(object, objects) {
    const ElfFile *file = object->elf;
    if (object->opaque || !processor_for(file->header.e_machine) || is_static_runtime(object)) continue;
    host->processor = processor_for(file->header.e_machine);
    PUSH(all, (Placed){.object = object, .index = INDEX_IN(objects, PLACE(object))});
    place_sections(&layout, &LAST(all));
    add_symbols(&layout, &LAST(all));
  }
  // Objects for link-time optimization come last, so that an inline function is taken from an object whose
  // code can be read, if there is one.
  EACH(object, objects)
    if (object->opaque && host->processor)
      PUSH(all, place_opaque_object(&layout, object, INDEX_IN(objects, PLACE(object))));
  for (size_t i = 0; i < host->symbols.count; i++)
    if (!host->symbols.items[i].defined) host->symbols.items[i].address = made_up_address(i);
  EACH_REF(placed, all) {
    if (placed->object->opaque)
      name_all_symbols(host, placed);
    else
      apply_relocations(host, placed);
  }
  sort_addresses(&host->starts);
  sort_addresses(&host->bounds);
  // Calls between the functions of one section need no relocation, so such a section must be decoded.
  EACH_REF(area, host->areas)
    area->must_decode = area->kind == AREA_CODE && function_at(host, area->address).size < area->bytes.size;
  return all.count ? host : NULL;
}
