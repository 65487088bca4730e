#include "audit/cubin.h"

#include "base/memory.h"
#include "base/text.h"
#include <string.h>

enum { INSTRUCTION_SIZE = 16, COMPARING_LIMIT = 64 << 20 };

typedef struct {
  Table names;
  Table forms; // architecture, hash and name -> name
} Kernels;

static Bytes contents_of(const Cubin *cubin, const Symbol *symbol) {
  Bytes section = cubin->elf->sections.items[symbol->section].bytes;
  return bytes_hold(section, symbol->value, symbol->size) ? bytes_slice(section, symbol->value, symbol->size)
                                                          : (Bytes){0};
}

Cubin *read_cubin(const char *file, const Code *code) {
  Cubin *cubin = NEW(Cubin);
  cubin->elf = read_elf(file, unpack_code(file, code));
  Symbols symbols = read_symbols(cubin->elf, SHT_SYMTAB);
  EACH(symbol, symbols) {
    const char *section = cubin->elf->sections.items[symbol->section].name;
    if (symbol->type != STT_SECTION && symbol->size &&
        (symbol->bind != STB_LOCAL || symbol->type == STT_FUNC) &&
        MATCHES_ONE_OF(section, ".text.*", ".nv.global.init", ".nv.constant3"))
      table_add(&cubin->symbols, symbol->name, symbol);
  }
  return cubin;
}

// Gives `copy` the linked bytes wherever the module has a relocation.
static void take_relocated(unsigned char *copy, Bytes linked, const Cubin *module, const Symbol *symbol) {
  size_t width = symbol->type == STT_FUNC ? INSTRUCTION_SIZE : 8;
  EACH(section, module->elf->sections) {
    uint32_t type = section->header.sh_type;
    if ((type != SHT_RELA && type != SHT_REL) || section->header.sh_info != symbol->section) continue;
    size_t step = type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; bytes_hold(section->bytes, at, step); at += step) {
      uint64_t place = little_endian(section->bytes, at, 8) - symbol->value;
      if (place < linked.size)
        memcpy(copy + place, linked.data + place, linked.size - place < width ? linked.size - place : width);
    }
  }
}

bool was_linked_from(const Cubin *image, const Cubin *module, const char *name) {
  const Symbol *symbol = table_get(&module->symbols, name);
  Bytes compiled = contents_of(module, symbol), linked = contents_of(image, table_get(&image->symbols, name));
  if (!compiled.size || !linked.size) return true;
  if (compiled.size != linked.size) return false;
  unsigned char *copy = (unsigned char *)text_of(compiled);
  take_relocated(copy, linked, module, symbol);
  return memcmp(copy, linked.data, linked.size) == 0;
}

static void add_kernels(Kernels *kernels, const Unit *unit, const Code *code) {
  const ElfFile *cubin = read_elf(unit->file, unpack_code(unit->file, code));
  EACH(section, cubin->sections) {
    const char *name = after(section->name, ".text.");
    if (!name) continue;
    table_add(&kernels->forms,
              format("%u %jx %s", code->arch.number, (uintmax_t)bytes_hash(section->bytes), name), name);
    table_add(&kernels->names, name, NULL);
  }
}

// Only a whole program's kernel is all in one section.
static Kernels read_kernels(Units units) {
  Kernels kernels = {0};
  uint64_t room = COMPARING_LIMIT;
  EACH(unit, units)
    EACH(code, unit->codes) {
      if (unit->kind == UNIT_MODULE || code->size > room) return (Kernels){0};
      room -= code->size;
      if (code->kind == CODE_CUBIN && code->packing != PACKED_UNKNOWN) add_kernels(&kernels, unit, code);
    }
  return kernels;
}

Table identical_kernels(Units first, Units second) {
  Kernels ours = read_kernels(first), theirs = read_kernels(second);
  Table differing = {0}, identical = {0};
  EACH(form, ours.forms.entries)
    if (!table_has(&theirs.forms, form->key)) table_add(&differing, form->value, NULL);
  EACH(name, ours.names.entries)
    if (!table_has(&differing, name->key)) table_add(&identical, name->key, NULL);
  return identical;
}
