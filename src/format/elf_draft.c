#include "format/elf_draft.h"

#include "base/file.h"
#include "base/scratch.h"
#include <fcntl.h>

typedef struct {
  Elf64_Shdr header;
  VECTOR(Bytes) pieces;
  const char *name;
} DraftSection;

struct ElfDraft {
  Elf64_Ehdr header;
  VECTOR(DraftSection) sections;
  size_t names;                  // the section that holds section names
  size_t table;                  // the symbol table's section
  size_t wide_table;             // the section of SHN_XINDEX indices, or 0
  VECTOR(Elf64_Sym) symbols;     // the contents of `table`
  VECTOR(uint32_t) wide_indices; // the contents of `wide_table`
};

void draft_append(ElfDraft *draft, size_t section, Bytes more) {
  if (more.size) PUSH(draft->sections.items[section].pieces, more);
  draft->sections.items[section].header.sh_size += more.size;
}

void draft_set_contents(ElfDraft *draft, size_t section, Bytes contents) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a draft has sections
  draft->sections.items[section].pieces.count = 0;
  draft->sections.items[section].header.sh_size = 0;
  draft_append(draft, section, contents);
}

static uint32_t add_string(ElfDraft *draft, size_t section, const char *text) {
  uint32_t offset = (uint32_t)draft->sections.items[section].header.sh_size;
  draft_append(draft, section, text_with_nul(text));
  return offset;
}

void draft_rename_section(ElfDraft *draft, size_t section, const char *name) {
  draft->sections.items[section].name = name;
  draft->sections.items[section].header.sh_name = add_string(draft, draft->names, name);
}

size_t draft_add_section(ElfDraft *draft, const char *name, Elf64_Shdr header, Bytes contents) {
  size_t section = draft->sections.count;
  PUSH(draft->sections, (DraftSection){.header = header});
  draft_set_contents(draft, section, contents);
  draft_rename_section(draft, section, name);
  return section;
}

size_t draft_add_zeros(ElfDraft *draft, const char *name, Elf64_Shdr header) {
  size_t section = draft_add_section(draft, name, header, (Bytes){0});
  draft->sections.items[section].header.sh_size = header.sh_size;
  return section;
}

ElfDraft *draft_copy(const ElfFile *file) {
  const Section *table = section_of_type(file, SHT_SYMTAB), *wide = section_of_type(file, SHT_SYMTAB_SHNDX);
  if (!table || table->header.sh_link >= file->sections.count)
    fail_as_damaged(file->name, "it has no symbol table");
  ElfDraft *draft = NEW(ElfDraft);
  *draft =
      (ElfDraft){.header = file->header, .names = file->names_section, .table = section_index(file, table)};
  EACH_REF(section, file->sections) {
    PUSH(draft->sections, (DraftSection){.header = section->header, .name = section->name});
    if (section->bytes.size) draft_set_contents(draft, draft->sections.count - 1, section->bytes);
  }
  if (wide) draft->wide_table = section_index(file, wide);
  for (size_t i = 0; i < table->bytes.size / sizeof(Elf64_Sym); i++) {
    Elf64_Sym symbol;
    memcpy(&symbol, table->bytes.data + i * sizeof symbol, sizeof symbol);
    PUSH(draft->symbols, symbol);
    PUSH(draft->wide_indices,
         wide && bytes_hold(wide->bytes, 4 * i, 4) ? (uint32_t)little_endian(wide->bytes, 4 * i, 4) : 0);
  }
  return draft;
}

ElfDraft *draft_duplicate(const ElfDraft *draft) {
  ElfDraft *copy = NEW(ElfDraft);
  *copy = (ElfDraft){
      .header = draft->header, .names = draft->names, .table = draft->table, .wide_table = draft->wide_table};
  EACH_REF(section, draft->sections) {
    DraftSection section_copy = {.header = section->header, .name = section->name};
    PUSH_ALL(section_copy.pieces, section->pieces);
    PUSH(copy->sections, section_copy);
  }
  PUSH_ALL(copy->symbols, draft->symbols);
  PUSH_ALL(copy->wide_indices, draft->wide_indices);
  return copy;
}

static void add_symbol(ElfDraft *draft, Elf64_Sym symbol, uint32_t wide_index, const char *name) {
  PUSH(draft->symbols, symbol);
  PUSH(draft->wide_indices, wide_index);
  draft_rename_symbol(draft, draft->symbols.count - 1, name);
}

ElfDraft *draft_new(uint16_t machine) {
  ElfDraft *draft = NEW(ElfDraft);
  draft->header =
      (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_REL,
                   .e_machine = machine,
                   .e_version = EV_CURRENT,
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr)};
  PUSH(draft->sections, (DraftSection){0});
  draft->names = 1;
  draft_add_section(draft, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, bytes_of("", 1));
  size_t strings = draft_add_section(draft, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, (Bytes){0});
  Elf64_Shdr table = {.sh_type = SHT_SYMTAB,
                      .sh_link = (uint32_t)strings,
                      .sh_info = 1,
                      .sh_addralign = 8,
                      .sh_entsize = sizeof(Elf64_Sym)};
  draft->table = draft_add_section(draft, ".symtab", table, (Bytes){0});
  add_symbol(draft, (Elf64_Sym){0}, 0, "");
  // Without this section the linker would make the stack executable.
  draft_add_section(draft, ".note.GNU-stack", (Elf64_Shdr){.sh_type = SHT_PROGBITS}, (Bytes){0});
  return draft;
}

void draft_rename_symbol(ElfDraft *draft, size_t symbol, const char *name) {
  draft->symbols.items[symbol].st_name =
      add_string(draft, draft->sections.items[draft->table].header.sh_link, name);
}

void draft_set_visibility(ElfDraft *draft, size_t symbol, uint8_t visibility) {
  unsigned char *other = &draft->symbols.items[symbol].st_other;
  *other = (unsigned char)(*other - ELF64_ST_VISIBILITY(*other) + visibility);
}

static unsigned char symbol_info(uint8_t bind, uint8_t type) {
  return (unsigned char)ELF64_ST_INFO(bind, type);
}

void draft_weaken(ElfDraft *draft, size_t symbol) {
  unsigned char *info = &draft->symbols.items[symbol].st_info;
  *info = symbol_info(STB_WEAK, ELF64_ST_TYPE(*info));
}

size_t draft_add_alias(ElfDraft *draft, size_t symbol, const char *name, uint8_t bind) {
  Elf64_Sym alias = draft->symbols.items[symbol];
  alias.st_info = symbol_info(bind, ELF64_ST_TYPE(alias.st_info));
  add_symbol(draft, alias, draft->wide_indices.items[symbol], name);
  return draft->symbols.count - 1;
}

size_t draft_add_reference(ElfDraft *draft, const char *name, uint8_t bind, uint8_t type,
                           uint8_t visibility) {
  // Linkers insist that a reference to thread-local data says so, and care about no other type.
  Elf64_Sym reference = {.st_info = symbol_info(bind, type == STT_TLS ? STT_TLS : STT_NOTYPE),
                         .st_other = visibility};
  add_symbol(draft, reference, 0, name);
  return draft->symbols.count - 1;
}

size_t draft_define(ElfDraft *draft, const char *name, Symbol symbol) {
  bool is_wide = symbol.section >= SHN_LORESERVE;
  if (is_wide && !draft->wide_table)
    draft->wide_table = draft_add_section(draft, ".symtab_shndx",
                                          (Elf64_Shdr){.sh_type = SHT_SYMTAB_SHNDX,
                                                       .sh_link = (uint32_t)draft->table,
                                                       .sh_addralign = 4,
                                                       .sh_entsize = 4},
                                          (Bytes){0});
  Elf64_Sym entry = {.st_info = symbol_info(STB_GLOBAL, symbol.type),
                     .st_other = symbol.visibility,
                     .st_shndx = is_wide ? SHN_XINDEX : (uint16_t)symbol.section,
                     .st_value = symbol.value,
                     .st_size = symbol.size};
  add_symbol(draft, entry, is_wide ? symbol.section : 0, name);
  return draft->symbols.count - 1;
}

void draft_set_type(ElfDraft *draft, size_t section, uint32_t type) {
  draft->sections.items[section].header.sh_type = type;
}

size_t draft_section_named(const ElfDraft *draft, const char *name) {
  EACH_REF(section, draft->sections)
    if (section->name && !strcmp(section->name, name)) return INDEX_IN(draft->sections, section);
  return 0;
}

void draft_define_as(ElfDraft *draft, size_t symbol, size_t other) {
  draft->symbols.items[symbol] = draft->symbols.items[other];
  draft->wide_indices.items[symbol] = draft->wide_indices.items[other];
}

uint64_t draft_section_size(const ElfDraft *draft, size_t section) {
  return draft->sections.items[section].header.sh_size;
}

void draft_add_relocation(ElfDraft *draft, size_t section, Relocation relocation) {
  size_t table = 0;
  EACH_REF(candidate, draft->sections)
    if (candidate->header.sh_type == SHT_RELA && candidate->header.sh_info == section)
      table = INDEX_IN(draft->sections, candidate);
  Elf64_Shdr header = {.sh_type = SHT_RELA,
                       .sh_flags = SHF_INFO_LINK,
                       .sh_link = (uint32_t)draft->table,
                       .sh_info = (uint32_t)section,
                       .sh_addralign = 8,
                       .sh_entsize = sizeof(Elf64_Rela)};
  if (!table) {
    const char *name =
        format(".rela%s", draft->sections.items[section].name); // bfd pairs some tables by name
    table = draft_add_section(draft, name, header, (Bytes){0});
  }
  Elf64_Rela *entry = NEW(Elf64_Rela);
  *entry =
      (Elf64_Rela){relocation.offset, ELF64_R_INFO(relocation.symbol, relocation.type), relocation.addend};
  draft_append(draft, table, bytes_of(entry, sizeof *entry));
}

Bytes draft_contents(const ElfDraft *draft, size_t section) {
  Buffer all = {0};
  EACH_REF(piece, draft->sections.items[section].pieces) put_bytes(&all, *piece);
  return contents_of(all);
}

static uint64_t aligned(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

// The sections follow the ELF header in their order, and then comes their table.
static void lay_out(ElfDraft *draft) {
  uint64_t offset = sizeof(Elf64_Ehdr);
  for (size_t i = 1; i < draft->sections.count; i++) {
    DraftSection *section = &draft->sections.items[i];
    offset = aligned(offset, section->header.sh_addralign > 8 ? 16 : 8);
    section->header.sh_offset = offset;
    if (section->pieces.count) offset += section->header.sh_size;
  }
  // The first section holds the numbers that are too large for the ELF header.
  Elf64_Shdr first = {.sh_link = draft->names < SHN_LORESERVE ? 0 : (uint32_t)draft->names,
                      .sh_size = draft->sections.count < SHN_LORESERVE ? 0 : draft->sections.count};
  draft->sections.items[0].header = first;
  draft->header.e_shstrndx = first.sh_link ? SHN_XINDEX : (uint16_t)draft->names;
  draft->header.e_shnum = first.sh_size ? 0 : (uint16_t)draft->sections.count;
  draft->header.e_shoff = aligned(offset, 8);
}

static void write_at(FILE *stream, uint64_t *written, uint64_t offset, Bytes bytes) {
  for (; *written < offset; ++*written) putc(0, stream);
  fwrite(bytes.data, 1, bytes.size, stream);
  *written += bytes.size;
}

void write_draft(const ElfDraft *given, const char *path, const char *blamed) {
  ElfDraft *draft = draft_duplicate(given); // in which the layout is worked out
  size_t count = draft->symbols.count;
  draft_set_contents(draft, draft->table, bytes_of(draft->symbols.items, count * sizeof(Elf64_Sym)));
  if (draft->wide_table)
    draft_set_contents(draft, draft->wide_table, bytes_of(draft->wide_indices.items, count * 4));
  lay_out(draft);
  FILE *stream = fdopen(create_file(path), "w");
  if (!stream) fail_to_write(blamed);
  // ext4 flushes a file to disk when it is renamed over another, unless its blocks have been allocated
  // already.
  fallocate(fileno(stream), 0, 0, (off_t)draft->header.e_shoff);
  uint64_t written = 0;
  write_at(stream, &written, 0, bytes_of(&draft->header, sizeof draft->header));
  EACH_REF(section, draft->sections)
    EACH_REF(piece, section->pieces) write_at(stream, &written, section->header.sh_offset, *piece);
  EACH_REF(section, draft->sections)
    write_at(stream, &written, draft->header.e_shoff, bytes_of(&section->header, sizeof section->header));
  if (ferror(stream) || fclose(stream) != 0) fail_to_write(blamed);
}

const char *write_temporary_draft(const ElfDraft *draft, const char *name) {
  const char *path = scratch_path(name);
  write_draft(draft, path, path);
  return path;
}

void replace_with_draft(const ElfDraft *draft, const char *path) {
  const char *staged = stage_output(path);
  write_draft(draft, staged, path);
  publish_output(staged, path);
}
