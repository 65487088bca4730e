#include "format/cubin.h"

enum { STT_CUDA_OBJECT = 13, STO_CUDA_MANAGED = 4, STO_CUDA_ENTRY = 0x10, STO_CUDA_SPACE = 0xe0 };
enum { STO_CUDA_SHARED = 0x40, STO_CUDA_CONSTANT = 0x80 };

// .nv.callgraph is a list of pairs of 32-bit symbol indices. A pair (0, RUN_*) is a heading, which says what
// the pairs up to the next heading mean. Under RUN_CALLS, for example, each is (caller, callee).
enum { RUN_CALLS = -1, RUN_ADDRESS_TAKEN = -2, RUN_CALLS_INDIRECTLY = -3, RUN_TAKES_ADDRESS = -4 };

typedef struct {
  uint32_t section;
  uint64_t offset;
  uint32_t listed;
} Place;

typedef struct {
  const ElfFile *file;
  Symbols symbols;
  DeviceSymbols found;
  Resources *resources;
  uint32_t *listed;     // by ELF symbol: one more than its index in `found`, or 0
  VECTOR(Place) places; // of the definitions, sorted
} Reader;

static bool classify(const Reader *reader, size_t index, DeviceSymbolKind *kind) {
  const Symbol *symbol = &reader->symbols.items[index];
  const char *section = section_of(reader->file, symbol)->name;
  unsigned space = symbol->other & STO_CUDA_SPACE;
  if (symbol->type == STT_FUNC)
    *kind = symbol->other & STO_CUDA_ENTRY ? DEVICE_KERNEL : DEVICE_FUNCTION;
  else if (space == STO_CUDA_SHARED || starts_with(section, ".nv.shared"))
    *kind = DEVICE_SHARED;
  else
    *kind = space == STO_CUDA_CONSTANT || starts_with(section, ".nv.constant") ? DEVICE_CONSTANT
                                                                               : DEVICE_VARIABLE;
  return symbol->type == STT_FUNC || symbol->type == STT_OBJECT || symbol->type == STT_CUDA_OBJECT;
}

static int compare_places(const void *a, const void *b) {
  const Place *x = a, *y = b;
  return x->section != y->section ? ORDER(x->section, y->section) : ORDER(x->offset, y->offset);
}

static void list_symbols(Reader *reader) {
  for (size_t i = 1; i < reader->symbols.count; i++) {
    const Symbol *symbol = &reader->symbols.items[i];
    DeviceSymbolKind kind;
    if (!classify(reader, i, &kind)) continue;
    const char *section = section_of(reader->file, symbol)->name;
    PUSH(reader->found,
         (DeviceSymbol){.name = copy_of_text(symbol->name),
                        .kind = kind,
                        .size = symbol->size,
                        .defined = symbol->defined,
                        .external = symbol->bind != STB_LOCAL,
                        .weak = symbol->bind == STB_WEAK || symbol->common,
                        .initialized = same(section, ".nv.global.init"),
                        .managed = kind == DEVICE_VARIABLE && symbol->other & STO_CUDA_MANAGED});
    reader->listed[i] = (uint32_t)reader->found.count;
    if (symbol->section) PUSH(reader->places, (Place){symbol->section, symbol->value, reader->listed[i]});
  }
  SORT(reader->places, compare_places);
}

// The function or variable that covers this offset of the section, as one more than its index in `found`; 0
// for none.
static uint32_t owner_of(const Reader *reader, uint32_t section, uint64_t offset) {
  Place next = {section, offset + 1, 0};
  size_t before = COUNT_BEFORE(&next, reader->places, compare_places);
  const Place *owner = before && reader->places.count ? &reader->places.items[before - 1] : NULL;
  return owner && owner->section == section ? owner->listed : 0;
}

static uint32_t listed_as(const Reader *reader, uint64_t symbol) {
  return symbol < reader->symbols.count ? reader->listed[symbol] : 0;
}

static void note_use(Reader *reader, uint32_t user, uint32_t used) {
  if (user && used && user != used) add_use(&reader->found.items[user - 1], used - 1);
}

static void read_uses(Reader *reader, const Section *table) {
  uint32_t index = table->header.sh_info;
  if (index >= reader->file->sections.count) return;
  const Section *section = &reader->file->sections.items[index];
  if (!(section->header.sh_flags & SHF_ALLOC)) return;
  // ptxas gives each function a section for its literals. Its sh_info is the function's code section, and
  // what it refers to counts as used by that function.
  bool is_bank = section->header.sh_flags & SHF_INFO_LINK && starts_with(section->name, ".nv.constant");
  bool is_whole = is_bank || section->header.sh_flags & SHF_EXECINSTR;
  uint32_t owner = owner_of(reader, is_bank ? section->header.sh_info : index, 0);
  for (size_t i = 0; i < relocation_count(table); i++) {
    Relocation use = relocation_at(table, i);
    note_use(reader, is_whole ? owner : owner_of(reader, index, use.offset), listed_as(reader, use.symbol));
  }
}

static void read_call_graph(Reader *reader, Bytes graph) {
  int32_t run = 0;
  for (size_t at = 0; bytes_hold(graph, at, 8); at += 8) {
    uint64_t first = little_endian(graph, at, 4), second = little_endian(graph, at + 4, 4);
    if (!first) run = (int32_t)second;
    uint32_t function = listed_as(reader, first);
    if (!function) continue;
    if (run == RUN_CALLS && listed_as(reader, second))
      PUSH(reader->resources[function - 1].calls, listed_as(reader, second) - 1);
    if (run == RUN_CALLS || run == RUN_TAKES_ADDRESS) note_use(reader, function, listed_as(reader, second));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is listed
    reader->found.items[function - 1].address_taken |= run == RUN_ADDRESS_TAKEN;
    reader->found.items[function - 1].calls_indirectly |= run == RUN_CALLS_INDIRECTLY;
  }
}

// Reads a .nv.info section. Each attribute has a byte for its form, a byte for its kind, and two bytes that
// hold either its value or the size of the value that follows. `owner` is the function that the section
// belongs to. In the section for the whole cubin it is 0, and each value starts with a function's symbol
// index.
static void read_attributes(const Reader *reader, Bytes info, uint32_t owner) {
  enum { FORM_SIZED = 4 };
  enum {
    FRAME_SIZE = 0x11,
    MIN_STACK_SIZE = 0x12,
    MAXREG_COUNT = 0x1b,
    REGCOUNT = 0x2f,
    REG_RECONFIG = 0x54
  };
  for (size_t at = 0, size; bytes_hold(info, at, 4); at += 4 + size) {
    uint32_t kind = info.data[at + 1];
    uint32_t value = (uint32_t)little_endian(info, at + 2, 2);
    uint32_t function = owner;
    size = info.data[at] == FORM_SIZED ? value : 0;
    if (!owner && size == 8 && bytes_hold(info, at + 4, size)) {
      function = listed_as(reader, little_endian(info, at + 4, 4));
      value = (uint32_t)little_endian(info, at + 8, 4);
    }
    if (!function) continue;
    Resources *resources = &reader->resources[function - 1];
    if (kind == FRAME_SIZE) resources->frame = value;
    if (kind == MIN_STACK_SIZE) resources->stack = value;
    if (kind == REGCOUNT) resources->registers = value;
    if (kind == MAXREG_COUNT && value < UINT8_MAX) resources->register_limit = value;
    if (kind == REG_RECONFIG) resources->moves_registers = true;
  }
}

// A section that belongs to one function has that function's code section in its sh_info.
static void read_resources(const Reader *reader, const Section *section) {
  uint32_t owner = owner_of(reader, section->header.sh_info, 0);
  if (starts_with(section->name, ".nv.info")) read_attributes(reader, section->bytes, owner);
  if (owner && starts_with(section->name, ".nv.shared."))
    reader->resources[owner - 1].shared = section->header.sh_size;
  if (owner && starts_with(section->name, ".nv.constant"))
    reader->resources[owner - 1].constant += section->header.sh_size;
}

static unsigned virtual_arch_of(const ElfFile *file) {
  enum { FIRST_ABI_WITH_NOTE = 8, PLACE_IN_NOTE = 26 };
  const Section *note = section_named(file, ".note.nv.cuinfo");
  if (!note) note = section_named(file, ".note.nv.cuver");
  if (file->header.e_ident[EI_ABIVERSION] < FIRST_ABI_WITH_NOTE)
    return file->header.e_flags >> 16 & UINT8_MAX;
  return note && bytes_hold(note->bytes, PLACE_IN_NOTE, 2)
             ? (unsigned)little_endian(note->bytes, PLACE_IN_NOTE, 2)
             : 0;
}

Cubin open_cubin(const char *name, const Code *code) {
  Unpacked plain = unpack_code(name, code);
  const ElfFile *elf = read_elf(name, plain.bytes);
  return (Cubin){elf, read_symbols(elf, SHT_SYMTAB), plain.block};
}

void close_cubin(Cubin cubin) {
  release(cubin.elf->sections.items);
  release(cubin.symbols.items);
  release(cubin.block);
}

static Reader read_symbols_and_calls(Cubin cubin) {
  Reader reader = {.file = cubin.elf, .symbols = cubin.symbols};
  reader.listed = allocate(reader.symbols.count, sizeof *reader.listed);
  list_symbols(&reader);
  reader.resources = allocate(reader.found.count, sizeof *reader.resources);
  EACH_REF(section, reader.file->sections) {
    if (relocation_count(section)) read_uses(&reader, section);
    if (same(section->name, ".nv.callgraph")) read_call_graph(&reader, section->bytes);
  }
  return reader;
}

DeviceSymbols read_cubin_symbols(Cubin cubin) { return read_symbols_and_calls(cubin).found; }

CubinContents read_cubin_contents(const char *name, const Code *code) {
  Cubin cubin = open_cubin(name, code);
  Reader reader = read_symbols_and_calls(cubin);
  EACH_REF(section, reader.file->sections) read_resources(&reader, section);
  CubinContents contents = {reader.found, reader.resources, virtual_arch_of(reader.file)};
  close_cubin(cubin);
  return contents;
}
