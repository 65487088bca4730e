#include "audit/code/stale_code.h"

enum { INSTRUCTION_SIZE = 16 };

static Bytes symbol_bytes(const IndexedCubin *cubin, const Symbol *symbol) {
  Bytes section = section_of(cubin->cubin.elf, symbol)->bytes;
  return bytes_hold(section, symbol->value, symbol->size) ? bytes_slice(section, symbol->value, symbol->size)
                                                          : (Bytes){0};
}

IndexedCubin index_cubin(const char *file, const Code *code) {
  IndexedCubin indexed = {.cubin = open_cubin(file, code)};
  EACH_REF(symbol, indexed.cubin.symbols) {
    const char *section = section_of(indexed.cubin.elf, symbol)->name;
    if (symbol->type != STT_SECTION && symbol->size &&
        (symbol->bind != STB_LOCAL || symbol->type == STT_FUNC) &&
        MATCHES_ONE_OF(section, ".text.*", ".nv.global.init", ".nv.constant3"))
      table_add(&indexed.symbols, symbol->name, symbol);
  }
  return indexed;
}

// The device link fills in the places that the module's relocations name, so those may differ. This
// overwrites them in `copy`, the module's bytes, with the linked ones.
static void take_relocated(unsigned char *copy, Bytes linked, const IndexedCubin *module,
                           const Symbol *symbol) {
  size_t width = symbol->type == STT_FUNC ? INSTRUCTION_SIZE : 8;
  EACH_REF(table, module->cubin.elf->sections)
    for (size_t i = 0; table->header.sh_info == symbol->section && i < relocation_count(table); i++) {
      uint64_t place = relocation_at(table, i).offset - symbol->value;
      if (place < linked.size)
        memcpy(copy + place, linked.data + place, linked.size - place < width ? linked.size - place : width);
    }
}

bool was_linked_from(const IndexedCubin *image, const IndexedCubin *module, const char *name) {
  const Symbol *symbol = table_get(&module->symbols, name);
  Bytes compiled = symbol_bytes(module, symbol),
        linked = symbol_bytes(image, table_get(&image->symbols, name));
  if (!compiled.size || !linked.size) return true;
  if (compiled.size != linked.size) return false;
  unsigned char *copy = (unsigned char *)text_of(compiled);
  take_relocated(copy, linked, module, symbol);
  bool is_equal = memcmp(copy, linked.data, linked.size) == 0;
  release(copy);
  return is_equal;
}
