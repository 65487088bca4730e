#include "link/joined/exports.h"

#include "device/names.h"
#include "format/cubin.h"
#include "link/joined/borrowing.h"
#include "link/joined/spans.h"
#include "runtime/bound/linked_cubin.h"

static Bytes cubin_that_exports(const Module *module, const Code *code, const Table *names) {
  Cubin cubin = open_cubin(module->file, code);
  Buffer copy = {0};
  EACH_REF(table, cubin.elf->sections) {
    if (!is_cubin_symbol_table(&table->header)) continue;
    Bytes strings = cubin.elf->sections.items[table->header.sh_link].bytes;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= table->bytes.size; at += sizeof(Elf64_Sym)) {
      const char *name = take_text(&(Bytes[]){bytes_from(strings, little_endian(table->bytes, at, 4))}[0]);
      size_t info = table->header.sh_offset + at + offsetof(Elf64_Sym, st_info);
      if (ELF64_ST_BIND(cubin.elf->bytes.data[info]) != STB_LOCAL || !name || !table_has(names, name))
        continue;
      if (!copy.size) put_bytes(&copy, cubin.elf->bytes);
      copy.data[info] = (unsigned char)ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(copy.data[info]));
    }
  }
  close_cubin(cubin);
  return contents_of(copy);
}

static Bytes ptx_that_exports(const Module *module, const Code *code, const Table *names) {
  const char *text = unpack_text(module->file, code), *rest = text;
  Buffer copy = {0};
  EACH_POINTER(const PtxItem, item, add_ptx_module(&(PtxProgram){0}, text, 0)->items) {
    if (item->kind >= PTX_DIRECTIVE || item->linkage != PTX_LOCAL ||
        !table_has(names, text_of_span(item->name)))
      continue;
    put_bytes(&copy, bytes_of(rest, (size_t)(item->head.at - rest)));
    PUT_LITERAL(&copy, ".visible ");
    rest = item->head.at;
  }
  if (copy.size) put_text(&copy, rest);
  return contents_of(copy);
}

static const Module *with_exports(const Module *module, const Table *names) {
  Bytes fatbin = module->fatbin;
  for (size_t i = 0; names->entries.count && i < module->codes.count; i++) {
    const Code *code = &module->codes.items[i];
    if (code->packing == PACKED_UNKNOWN || code->size != code->total) continue;
    Bytes changed = code->kind == CODE_CUBIN ? cubin_that_exports(module, code, names)
                    : code->kind == CODE_PTX ? ptx_that_exports(module, code, names)
                                             : (Bytes){0};
    if (changed.size)
      fatbin = with_code_replaced(fatbin, &read_fatbin(module->file, fatbin).items[i], changed);
  }
  return fatbin.data == module->fatbin.data ? module : new_module(module->object, module->id, fatbin);
}

static Table names_to_export(const Module *module, const Table *functions) {
  Table names = {0};
  bool may_be_inlined = has_form(module->codes, CODE_LTO);
  if (is_partly_linked(module->object) || !(may_be_inlined || functions->entries.count)) return names;
  EACH_REF(symbol, users_symbols(module)) {
    bool is_named = is_device_data(symbol) ? may_be_inlined && is_shared_with_optimized(symbol->name)
                                           : table_has(functions, symbol->name);
    if (is_named && symbol->defined && !symbol->external) table_add(&names, symbol->name, NULL);
  }
  return names;
}

Modules exporting_modules(Modules modules, const Table *functions) {
  Modules exporting = {0};
  EACH(module, modules) {
    Table names = names_to_export(module, functions);
    PUSH(exporting, with_exports(module, &names));
  }
  return exporting;
}
