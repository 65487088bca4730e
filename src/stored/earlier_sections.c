#include "stored/earlier_sections.h"

#include "format/cubin.h"

static const char *const names[] = {[MODULES_RECORD] = "modules",
                                    [FLAGS_RECORD] = "flags",
                                    [BINDINGS_RECORD] = "bindings",
                                    [IMPORTS_RECORD] = "imports",
                                    [PARTS_RECORD] = "parts"};

const Section *earlier_section(const ElfFile *file, RecordKind kind) {
  return (size_t)kind < LENGTH(names) && names[kind] ? section_named(file, format(".cudasep.%s", names[kind]))
                                                     : NULL;
}

static const char *hash_text(uint64_t hash) { return format("%016" PRIx64, hash); }

// Such a section is a list of strings after a heading, which the linker repeats for each object. In the
// sections of imports and of parts, each entry ends with an 8-byte hash, which today's records spell as text.
void convert_earlier_section(const ElfFile *file, RecordKind kind, Buffer *records) {
  const Section *section = earlier_section(file, kind);
  if (!section) return;
  const char *heading = format("cudasep %s 1", names[kind]);
  size_t strings_before_hash = 0, strings = 0;
  if (kind == IMPORTS_RECORD) strings_before_hash = 2;
  if (kind == PARTS_RECORD) strings_before_hash = 1;
  Bytes rest = section->bytes;
  for (const char *text; (text = take_text(&rest));) {
    if (same(text, heading)) {
      strings = 0;
      continue;
    }
    put_text(records, text);
    if (++strings == strings_before_hash) put_text(records, hash_text(take_number(&rest, 8)));
  }
}

bool is_earlier_hash(const char *hash) { return strlen(hash) == 2 * sizeof(uint64_t); }

const char *earlier_bytes_hash(Bytes fatbin) { return hash_text(bytes_hash(fatbin)); }

static uint64_t hash_of_form(const char *file, const Code *code) {
  if (!is_readable_cubin(code)) {
    Unpacked plain = unpack_code(file, code);
    uint64_t hash = plain.bytes.size ? bytes_hash(plain.bytes) : 0;
    release(plain.block);
    return hash;
  }
  uint64_t hash = 0;
  Cubin cubin = open_cubin(file, code);
  EACH_REF(section, cubin.elf->sections)
    if (section->header.sh_flags & SHF_ALLOC &&
        (section->header.sh_flags & SHF_EXECINSTR ||
         MATCHES_ONE_OF(section->name, ".nv.global.init", ".nv.constant[1-9]*")))
      hash += bytes_hash(section->bytes);
  close_cubin(cubin);
  return hash;
}

uint64_t code_hash(const char *file, Codes codes) {
  bool has_cubin = has_form(codes, CODE_CUBIN);
  uint64_t hash = 0;
  EACH_REF(code, codes)
    if (!has_cubin || code->kind == CODE_CUBIN) hash += hash_of_form(file, code);
  return hash;
}

const char *earlier_code_hash(const char *file, Codes codes) { return hash_text(code_hash(file, codes)); }
