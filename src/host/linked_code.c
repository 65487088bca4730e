// Reads the host code of a linked file. It needs no symbol table, so a stripped file reads the same:
// functions are found by the unwind table, and their references by decoding them.

#include "format/demangle.h"
#include "host/addresses.h"
#include "host/trace.h"

enum { MOST_STUB_AREAS = 8 };

static void add_areas(HostCode *host) {
  EACH_REF(section, host->binary->elf->sections) {
    const Elf64_Shdr *header = &section->header;
    if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC || !header->sh_size) continue;
    PUSH(host->areas, (Area){header->sh_addr, header->sh_size, kind_of_section(section), section->name,
                             section->bytes, true, false, 0});
    if (header->sh_flags & SHF_EXECINSTR) PUSH(host->starts, header->sh_addr);
    for (size_t at = 0; header->sh_type == SHT_INIT_ARRAY && at < section->bytes.size; at += 8)
      PUSH(host->constructors, pointer_at(host->binary, header->sh_addr + at));
  }
  SORT(host->areas, by_address);
  EACH_REF(area, host->areas) PUSH(host->area_starts, area->address);
  sort_addresses(&host->constructors);
}

// A *hook* is a weak function that is not inline, and so is there to be overridden. In an object, section
// groups tell it from an inline function, but a linked file has none. So a weak function counts as inline if
// its name is that of a template, a constructor, a destructor or a const member, or if it has a weak static
// variable.
static bool may_be_hook(const Symbol *symbol, const Table *owners_of_weak_statics) {
  const char *name = symbol->name;
  if (symbol->bind != STB_WEAK || symbol->type != STT_FUNC || table_has(owners_of_weak_statics, name))
    return false;
  return !starts_with(name, "_Z") ||
         !(MATCHES_ONE_OF(name, "_Z[ZT]*", "_ZN[KRO]*", "_ZN*[CD][0-2]E*") || is_template(name));
}

static void add_symbols(HostCode *host) {
  const Binary *binary = host->binary;
  Table owners = {0};
  EACH_REF(symbol, binary->symbols)
    EACH(name, possible_owners(symbol->name)) table_add(&owners, name, NULL);
  for (size_t i = 0; i < binary->symbols.count; i++) {
    const Symbol *symbol = &binary->symbols.items[i];
    PUSH(host->symbols, (HostSymbol){symbol->name, address_of_symbol(binary, i), symbol->size, symbol->type,
                                     symbol->bind, symbol->visibility, symbol->defined,
                                     symbol->defined && may_be_hook(symbol, &owners), 0});
  }
}

// A weak member function that a vtable points to is an inline virtual function, and no hook.
static void note_virtual_functions(HostCode *host) {
  const Binary *binary = host->binary;
  EACH_REF(relocation, binary->relocations) {
    const Area *area = relocation->symbol ? area_at(host, relocation->offset) : NULL;
    HostSymbol *symbol = &host->symbols.items[relocation->symbol];
    if (area && area->kind == AREA_TABLES && starts_with(symbol->name, "_ZN")) symbol->is_hook = false;
  }
}

static void add_function_symbols(Addresses *starts, Symbols symbols) {
  EACH_REF(symbol, symbols)
    if (symbol->defined && symbol->type == STT_FUNC) PUSH(*starts, symbol->value);
}

static bool may_lead_into_runtime(const Symbol *symbol) {
  if (!symbol->defined || symbol->type == STT_OBJECT) return false;
  const char *name = symbol->name;
  while (*name == '_') name++;
  return *name == 'c' && starts_with(name, "cuda") && !starts_with(name, "cudart");
}

// Finds where each PLT entry leads. Linkers lay the PLT out differently, but each entry ends in a jump, so an
// entry is taken to run from the end of one jump to the end of the next.
static void read_stubs(HostCode *host, const Area *stubs) {
  HostCode bare = *host;
  bare.stub_starts = (Addresses){0};
  Trace trace = {.host = &bare, .rest = stubs->bytes, .at = stubs->address};
  uint64_t start = trace.at;
  for (Step step; take_step(&trace, &step);) {
    if (step.flow != FLOW_JUMP || (host->stub_starts.count && start <= LAST(host->stub_starts))) continue;
    PUSH(host->stub_starts, start);
    PUSH(host->stub_targets, step.named - stubs->address < stubs->size ? 0 : step.named);
    start = trace.at;
  }
}

HostCode *read_linked_code(const Binary *binary) {
  HostCode *host = NEW(HostCode);
  *host = (HostCode){
      .processor = binary->processor, .binary = binary, .starts = read_function_starts(binary->elf)};
  const Section *got = section_named(binary->elf, ".got.plt");
  if (!got) got = section_named(binary->elf, ".got");
  host->got = got ? got->header.sh_addr : 0;
  add_areas(host);
  add_symbols(host);
  note_virtual_functions(host);
  add_function_symbols(&host->starts, binary->symbols);
  Symbols all = read_symbols(binary->elf, SHT_SYMTAB);
  add_function_symbols(&host->starts, all);
  host->cuda_functions = FILTER_REF(Symbols, symbol, all, may_lead_into_runtime(symbol));
  release(all.items);
  sort_addresses(&host->starts);
  size_t stub_areas = 0;
  EACH_REF(area, host->areas)
    if (area->kind == AREA_PLT && stub_areas++ < MOST_STUB_AREAS) read_stubs(host, area);
  return host;
}
