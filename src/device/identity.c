#include "device/identity.h"

const char *without_module_id(const char *text, const char *id) {
  return *id && id[1] ? replace_all(text, id + 1, "") : text;
}

static const char *name_of(const ElfFile *cubin, const Symbol *symbol, const char *id) {
  return without_module_id(*symbol->name ? symbol->name : section_of(cubin, symbol)->name, id);
}

static void add_relocations(Digest *digest, const ElfFile *cubin, const Section *table, Symbols symbols,
                            const char *id) {
  for (size_t i = 0; i < relocation_count(table); i++) {
    Relocation relocation = relocation_at(table, i);
    const uint64_t fields[] = {relocation.offset, relocation.type, (uint64_t)relocation.addend};
    digest_bytes(digest, bytes_of(fields, sizeof fields));
    if (relocation.symbol < symbols.count)
      digest_text(digest, name_of(cubin, &symbols.items[relocation.symbol], id));
  }
}

Digest *section_identities(Cubin opened, const char *id) {
  const ElfFile *cubin = opened.elf;
  Digest *digests = allocate(cubin->sections.count, sizeof *digests);
  EACH_REF(section, cubin->sections) {
    digest_number(&digests[section_index(cubin, section)], section->header.sh_size);
    if (section->header.sh_flags & SHF_ALLOC && !MATCHES_ONE_OF(section->name, ".nv.global", ".nv.shared*"))
      digest_bytes(&digests[section_index(cubin, section)], section->bytes);
  }
  EACH_REF(table, cubin->sections) {
    uint32_t target = table->header.sh_info;
    if (target < cubin->sections.count && cubin->sections.items[target].header.sh_flags & SHF_ALLOC)
      add_relocations(&digests[target], cubin, table, opened.symbols, id);
  }
  return digests;
}

// Debug information and notes are left out, since they name files.
static void add_cubin(Digest *digest, Cubin opened, const char *id) {
  const ElfFile *cubin = opened.elf;
  const Digest *digests = section_identities(opened, id);
  EACH_REF(section, cubin->sections) {
    if (starts_with(section->name, ".nv.info.")) digest_bytes(digest, section->bytes); // launch bounds, say
    if (!(section->header.sh_flags & SHF_ALLOC) || section->header.sh_type == SHT_NOTE) continue;
    digest_text(digest, without_module_id(section->name, id));
    digest_bytes(digest, bytes_of(&digests[section_index(cubin, section)], sizeof *digests));
  }
  EACH_REF(symbol, opened.symbols) {
    if (symbol->type == STT_SECTION) continue;
    const uint64_t fields[] = {symbol->value, symbol->size, symbol->bind, symbol->other, symbol->defined};
    digest_text(digest, name_of(cubin, symbol, id));
    digest_bytes(digest, bytes_of(fields, sizeof fields));
  }
}

static void add_ptx(Digest *digest, char *text, const char *id) {
  char *plain = (char *)without_module_id(text, id), *rest = NULL;
  for (const char *line = strtok_r(plain, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    if (!starts_with(line, "//") && !starts_with(line, "\t.file")) digest_text(digest, line);
  if (plain != text) release(plain);
  release(text);
}

Digest code_identity(const char *file, const char *id, Codes codes) {
  // Only the most final form counts: machine code, or else PTX, or else whatever there is.
  bool has_cubin = has_form(codes, CODE_CUBIN), has_ptx = has_form(codes, CODE_PTX);
  CodeKind preferred = has_cubin ? CODE_CUBIN : CODE_PTX;
  Digest digest = {0};
  EACH_REF(code, codes) {
    if ((has_cubin || has_ptx) && code->kind != preferred) continue;
    if (is_readable_cubin(code)) {
      Cubin cubin = open_cubin(file, code);
      add_cubin(&digest, cubin, id);
      close_cubin(cubin);
    } else if (code->kind == CODE_PTX && code->packing != PACKED_UNKNOWN) {
      add_ptx(&digest, unpack_text(file, code), id);
    } else {
      digest_bytes(&digest, code->stored);
    }
  }
  return digest;
}
