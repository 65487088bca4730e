#include "analysis/constant_banks.h"

#include "device/names.h"
#include "format/cubin.h"

#define BANK_SECTION ".nv.constant3"

// The longer block goes at the end of the file, so that nothing else moves.
static Bytes with_longer_block(const ElfFile *cubin, const Section *block, uint64_t filler) {
  Buffer copy = {0};
  put_bytes(&copy, cubin->bytes);
  while (copy.size % 256) put_number(&copy, 0, 1);
  Elf64_Shdr header = block->header;
  header.sh_offset = copy.size;
  header.sh_size += 4;
  put_bytes(&copy, block->bytes);
  put_number(&copy, filler, 4);
  // nvlink takes the section table for the end of the file.
  while (copy.size % 8) put_number(&copy, 0, 1);
  ((Elf64_Ehdr *)copy.data)->e_shoff = copy.size;
  EACH_REF(section, cubin->sections)
    put_bytes(&copy, bytes_of(section == block ? &header : &section->header, sizeof header));
  return contents_of(copy);
}

// Returns the cubin to link in its place, or nothing. `seen` has the digests of the blocks so far.
static Bytes distinct_cubin(const Module *module, size_t number, const Code *code, Table *seen) {
  enum { UNLIKELY_DATA = 0x5e9a0000 };
  Cubin cubin = open_cubin(module->file, code);
  const Section *block = section_named(cubin.elf, BANK_SECTION);
  Bytes result = {0};
  if (block && block->bytes.size) {
    // Code for sm_80 also links for sm_86, so the blocks of one major architecture may meet.
    const char *key = format("%u %s", code->arch.number / 10, digest_name(digest_of(block->bytes)));
    table_add(seen, key, module);
    if (table_get(seen, key) != module) result = with_longer_block(cubin.elf, block, UNLIKELY_DATA + number);
  }
  close_cubin(cubin);
  return result;
}

Table with_distinct_constants(Modules modules) {
  Table replaced = {0}, seen = {0};
  EACH(module, modules) {
    if (modules.count < 2 || is_device_runtime(module->id) || is_partly_linked(module->object)) continue;
    Bytes fatbin = module->fatbin;
    for (size_t i = 0; i < module->codes.count; i++) {
      const Code *code = &module->codes.items[i];
      Bytes cubin = is_readable_cubin(code) && code->size == code->total
                        ? distinct_cubin(module, INDEX_IN(modules, PLACE(module)), code, &seen)
                        : (Bytes){0};
      if (!cubin.size) continue;
      fatbin = with_code_replaced(fatbin, &read_fatbin(module->file, fatbin).items[i], cubin);
      *TABLE_ITEM(&replaced, module->id, Bytes) = fatbin;
    }
  }
  return replaced;
}

bool has_lost_constants(Units linked) {
  bool has_lost = false;
  EACH_REF(unit, linked)
    EACH_REF(code, unit->codes) {
      if (!is_readable_cubin(code)) continue;
      Cubin cubin = open_cubin(unit->file, code);
      const Section *bank = section_named(cubin.elf, BANK_SECTION);
      has_lost |= bank && ANY_REF(symbol, cubin.symbols,
                                  section_of(cubin.elf, symbol) == bank &&
                                      symbol->value + symbol->size > bank->header.sh_size);
      close_cubin(cubin);
    }
  return has_lost;
}
