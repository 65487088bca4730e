#include "format/elf_file.h"

#include "format/crel.h"

enum { VERSION_HIDDEN = 0x8000 };

void fail_as_damaged(const char *name, const char *what) {
  fail("%s: is truncated or damaged (%s); build it again", name, what);
}

static bool is_little_elf64(Bytes bytes) {
  return bytes.size >= EI_NIDENT && bytes.data[EI_CLASS] == ELFCLASS64 && bytes.data[EI_DATA] == ELFDATA2LSB;
}

uint16_t elf_machine(Bytes bytes) {
  if (bytes.size < sizeof(Elf64_Ehdr) || !bytes_start_with(bytes, ELFMAG)) return EM_NONE;
  return is_little_elf64(bytes) ? (uint16_t)little_endian(bytes, offsetof(Elf64_Ehdr, e_machine), 2)
                                : OTHER_MACHINE;
}

bool is_relocatable(Bytes bytes) {
  return elf_machine(bytes) && is_little_elf64(bytes) &&
         little_endian(bytes, offsetof(Elf64_Ehdr, e_type), 2) == ET_REL;
}

Bytes section_names(Bytes bytes) {
  Elf64_Ehdr header;
  Elf64_Shdr names;
  memcpy(&header, bytes.data, sizeof header);
  uint64_t at = header.e_shoff + header.e_shstrndx * sizeof names;
  if (header.e_shstrndx >= SHN_LORESERVE || !bytes_hold(bytes, at, sizeof names)) return bytes;
  memcpy(&names, bytes.data + at, sizeof names);
  return bytes_hold(bytes, names.sh_offset, names.sh_size)
             ? bytes_slice(bytes, names.sh_offset, names.sh_size)
             : bytes;
}

const char *string_at(const ElfFile *file, size_t table, size_t offset, const char *what) {
  Bytes strings = table < file->sections.count ? file->sections.items[table].bytes : (Bytes){0};
  // If the table ends with a zero, so does each string in it, and none has to be read.
  if (offset < strings.size && !strings.data[strings.size - 1]) return (const char *)strings.data + offset;
  const char *text = text_at(strings, offset);
  if (!text) fail_as_damaged(file->name, what);
  return text;
}

static void expand_relocations(const ElfFile *file, Section *table) {
  if (!expand_compact_relocations(table->bytes, &table->bytes))
    fail_as_damaged(file->name, "its compact relocations cannot be read");
  table->header.sh_type = SHT_RELA;
  table->header.sh_size = table->bytes.size;
  table->header.sh_entsize = sizeof(Elf64_Rela);
  table->header.sh_addralign = 8;
}

static Elf64_Shdr section_header(const ElfFile *file, size_t index) {
  Elf64_Shdr header;
  uint64_t table = file->header.e_shoff;
  if (table > file->bytes.size || !bytes_hold(file->bytes, table + index * sizeof header, sizeof header))
    fail_as_damaged(file->name, "its section table lies past its end");
  memcpy(&header, file->bytes.data + table + index * sizeof header, sizeof header);
  return header;
}

// The first section holds the numbers that are too large for the ELF header.
static void read_sections(ElfFile *file) {
  if (!file->header.e_shoff) return;
  size_t count = file->header.e_shnum ? file->header.e_shnum : section_header(file, 0).sh_size;
  file->names_section =
      file->header.e_shstrndx == SHN_XINDEX ? section_header(file, 0).sh_link : file->header.e_shstrndx;
  if (count > file->bytes.size / sizeof(Elf64_Shdr))
    fail_as_damaged(file->name, "its section table lies past its end");
  Section *sections = allocate(count + 1, sizeof(Section));
  file->sections.items = sections;
  file->sections.count = count;
  for (size_t i = 0; i < count; i++) {
    Section section = {.name = "", .header = section_header(file, i)};
    const Elf64_Shdr *header = &section.header;
    // A cubin's own section types include ones that, like SHT_NOBITS, take no room in the file.
    bool optional = file->header.e_machine == EM_CUDA && header->sh_type >= SHT_LOPROC;
    if (i && header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL) {
      if (bytes_hold(file->bytes, header->sh_offset, header->sh_size))
        section.bytes = bytes_slice(file->bytes, header->sh_offset, header->sh_size);
      else if (!optional)
        fail_as_damaged(file->name, format("section %zu lies past its end", i));
    }
    if (header->sh_type == SHT_LLVM_CREL && file->header.e_type == ET_REL) expand_relocations(file, &section);
    sections[i] = section;
  }
  for (size_t i = 1; i < count; i++)
    sections[i].name = string_at(file, file->names_section, sections[i].header.sh_name,
                                 "a section's name lies outside the string table");
}

ElfFile *read_elf(const char *name, Bytes bytes) {
  if (bytes.size < sizeof(Elf64_Ehdr)) fail_as_damaged(name, "it is shorter than an ELF header");
  if (!is_little_elf64(bytes))
    fail("%s: is not a 64-bit little-endian ELF file; build it for this machine", name);
  ElfFile *file = NEW(ElfFile);
  file->name = name;
  file->bytes = bytes;
  memcpy(&file->header, bytes.data, sizeof file->header);
  if (!bytes_start_with(bytes, ELFMAG) || bytes.data[EI_VERSION] != EV_CURRENT)
    fail_as_damaged(name, "its ELF header is bad");
  read_sections(file);
  return file;
}

const Section *section_named(const ElfFile *file, const char *name) {
  // An object may have thousands, and nearly all differ in their second character.
  return FIND_REF(section, file->sections,
                  *section->name == *name && (!*name || section->name[1] == name[1]) &&
                      same(section->name, name));
}

const Section *section_of_type(const ElfFile *file, uint32_t type) {
  return FIND_REF(section, file->sections, section->header.sh_type == type);
}

Bytes section_bytes(const ElfFile *file, const char *name) {
  const Section *section = section_named(file, name);
  return section ? section->bytes : (Bytes){0};
}

const Section *section_of(const ElfFile *file, const Symbol *symbol) {
  return &file->sections.items[symbol->section];
}

size_t section_index(const ElfFile *file, const Section *section) {
  return INDEX_IN(file->sections, section);
}

static Bytes contents_of_type(const ElfFile *file, uint32_t type) {
  const Section *section = section_of_type(file, type);
  return section ? section->bytes : (Bytes){0};
}

static size_t entry_count(const ElfFile *file, const Section *section, size_t entry_size) {
  if (section->header.sh_entsize != entry_size || section->bytes.size % entry_size)
    fail_as_damaged(file->name, format("the entries of %s have the wrong size", section->name));
  return section->bytes.size / entry_size;
}

Symbols read_symbols(const ElfFile *file, uint32_t table_type) {
  const Section *table = section_of_type(file, table_type);
  if (!table) return (Symbols){0};
  Bytes wide_indices = contents_of_type(file, SHT_SYMTAB_SHNDX);
  Bytes versions = table_type == SHT_DYNSYM ? contents_of_type(file, SHT_GNU_versym) : (Bytes){0};
  size_t count = entry_count(file, table, sizeof(Elf64_Sym));
  Symbol *symbols = allocate(count + 1, sizeof(Symbol));
  for (size_t i = 0; i < count; i++) {
    Elf64_Sym raw; // copied, since an archive aligns its members to two bytes only
    memcpy(&raw, table->bytes.data + i * sizeof raw, sizeof raw);
    uint64_t section = raw.st_shndx < SHN_LORESERVE ? raw.st_shndx : 0;
    if (raw.st_shndx == SHN_XINDEX)
      section = bytes_hold(wide_indices, 4 * i, 4) ? little_endian(wide_indices, 4 * i, 4) : UINT64_MAX;
    if (section >= file->sections.count) fail_as_damaged(file->name, "a symbol lies in no section");
    uint64_t version = bytes_hold(versions, 2 * i, 2) ? little_endian(versions, 2 * i, 2) : 0;
    symbols[i] = (Symbol){
        .name = string_at(file, table->header.sh_link, raw.st_name,
                          "a symbol's name lies outside the string table"),
        .value = raw.st_value,
        .size = raw.st_size,
        .section = (uint32_t)section,
        .type = ELF64_ST_TYPE(raw.st_info),
        .bind = ELF64_ST_BIND(raw.st_info),
        .visibility = ELF64_ST_VISIBILITY(raw.st_other),
        .other = raw.st_other,
        .defined = raw.st_shndx != SHN_UNDEF,
        .common = raw.st_shndx == SHN_COMMON,
        .versioned = version % VERSION_HIDDEN > VER_NDX_GLOBAL,
        .other_version = version >= VERSION_HIDDEN,
    };
  }
  return (Symbols){symbols, count, count + 1};
}

static size_t relocation_size(const Section *table) {
  return table->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
}

size_t relocation_count(const Section *table) {
  uint32_t type = table->header.sh_type;
  return type == SHT_RELA || type == SHT_REL ? table->bytes.size / relocation_size(table) : 0;
}

Relocation relocation_at(const Section *table, size_t index) {
  Elf64_Rela raw = {0};
  const unsigned char *entry = table->bytes.data + index * relocation_size(table);
  memcpy(&raw, entry, sizeof(Elf64_Rel));
  if (table->header.sh_type == SHT_RELA) memcpy(&raw, entry, sizeof raw);
  return (Relocation){raw.r_offset, raw.r_addend, (uint32_t)ELF64_R_SYM(raw.r_info),
                      (uint32_t)ELF64_R_TYPE(raw.r_info)};
}

Relocations read_relocations(const ElfFile *file, const Section *table) {
  if (table->header.sh_type != SHT_RELA) return (Relocations){0};
  size_t count = entry_count(file, table, sizeof(Elf64_Rela)), symbols = table->header.sh_link;
  size_t symbol_count =
      symbols < file->sections.count ? file->sections.items[symbols].bytes.size / sizeof(Elf64_Sym) : 0;
  Relocations relocations = {allocate(count + 1, sizeof(Relocation)), count, count + 1};
  for (size_t i = 0; i < count; i++) {
    relocations.items[i] = relocation_at(table, i);
    uint32_t symbol = relocations.items[i].symbol;
    if (symbol && symbol >= symbol_count) fail_as_damaged(file->name, "a relocation names no symbol");
  }
  return relocations;
}

Relocations relocations_of(const ElfFile *file, size_t section) {
  Relocations all = {0};
  EACH_REF(table, file->sections)
    if (table->header.sh_info == section) PUSH_ALL(all, read_relocations(file, table));
  return all;
}

bool is_comdat_group(const Section *section) {
  return section->header.sh_type == SHT_GROUP && bytes_hold(section->bytes, 0, 4) &&
         little_endian(section->bytes, 0, 4) & GRP_COMDAT;
}

// A note has a heading of 16 bytes, and then each property's type, size and data, padded to 8 bytes.
bool has_branch_protection(const ElfFile *file) {
  uint32_t wanted = file->header.e_machine == EM_X86_64 ? 0xc0000002 : 0xc0000000; // FEATURE_1_AND
  Bytes note = section_bytes(file, ".note.gnu.property");
  for (uint64_t at = 16; bytes_hold(note, at, 12); at += 8 + (little_endian(note, at + 4, 4) + 7) / 8 * 8)
    if (little_endian(note, at, 4) == wanted) return little_endian(note, at + 8, 4);
  return false;
}

Indices group_members(const ElfFile *file, const Section *group) {
  Indices members = {0};
  for (size_t at = 4; group->header.sh_type == SHT_GROUP && bytes_hold(group->bytes, at, 4); at += 4) {
    uint32_t member = (uint32_t)little_endian(group->bytes, at, 4);
    if (member < file->sections.count) PUSH(members, member);
  }
  return members;
}

Bytes bytes_at_address(const ElfFile *file, uint64_t address) {
  EACH_REF(section, file->sections) {
    uint64_t offset = address - section->header.sh_addr;
    if (section->header.sh_flags & SHF_ALLOC && offset < section->bytes.size)
      return bytes_from(section->bytes, offset);
  }
  return (Bytes){0};
}

void refuse_unread_relocations(const ElfFile *file) {
  enum { SHT_ANDROID_REL = 0x60000001, SHT_ANDROID_RELA };
  EACH_REF(section, file->sections) {
    uint32_t type = section->header.sh_type, target = section->header.sh_info;
    // clang's profile of calls has such a table, which is only a hint for the linker.
    if (target && target < file->sections.count &&
        !(file->sections.items[target].header.sh_flags & SHF_ALLOC))
      continue;
    if (type == SHT_REL || type == SHT_LLVM_CREL || type == SHT_ANDROID_REL || type == SHT_ANDROID_RELA)
      fail("%s: the relocations in %s are of a kind that cudasep cannot read; build it with ordinary ones "
           "(RELA)",
           file->name, section->name);
  }
}

Bytes segment_at(const ElfFile *file, uint64_t address) {
  Bytes table = bytes_from(file->bytes, file->header.e_phoff);
  for (size_t i = 0;
       i < file->header.e_phnum && bytes_hold(table, i * sizeof(Elf64_Phdr), sizeof(Elf64_Phdr)); i++) {
    Elf64_Phdr segment;
    memcpy(&segment, table.data + i * sizeof segment, sizeof segment);
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
        bytes_hold(file->bytes, segment.p_offset, segment.p_filesz))
      return bytes_slice(file->bytes, segment.p_offset, segment.p_filesz);
  }
  return (Bytes){0};
}
