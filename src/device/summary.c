#include "device/summary.h"

#include "base/file.h"
#include "device/names.h"
#include "format/cubin.h"
#include "format/ptx.h"

// A symbol's flags, from the lowest bit up.
#define FLAG(name) offsetof(DeviceSymbol, name)
static const size_t flag_fields[] = {FLAG(defined),          FLAG(external),  FLAG(weak),
                                     FLAG(initialized),      FLAG(read_only), FLAG(address_taken),
                                     FLAG(calls_indirectly), FLAG(managed)};

static bool *flag_of(DeviceSymbol *symbol, size_t bit) { return (bool *)((char *)symbol + flag_fields[bit]); }

static const Code *first_readable(Codes codes, CodeKind kind) {
  return FIND_REF(code, codes, code->kind == kind && code->packing != PACKED_UNKNOWN);
}

static bool add_writers(const char *file, Codes codes, const char *only, Table *writers) {
  const Code *ptx = first_readable(codes, CODE_PTX);
  char *text = ptx ? unpack_text(file, ptx) : NULL;
  VariableUses uses = text ? ptx_variable_uses(text, only) : (VariableUses){0};
  release(text);
  EACH_REF(use, uses) {
    Strings *list = use->use >= ADDRESS_PASSED ? TABLE_ITEM(writers, use->variable, Strings) : NULL;
    if (list) PUSH(*list, use->user);
  }
  return ptx;
}

bool find_all_writers(const char *file, Codes codes, Table *writers) {
  return add_writers(file, codes, NULL, writers);
}

bool find_writers(const char *file, Codes codes, const char *variable, Strings *writers) {
  Table found = {0};
  bool has_ptx = add_writers(file, codes, variable, &found);
  *writers = found.entries.count ? *(Strings *)found.entries.items[0].value : (Strings){0};
  return has_ptx;
}

// Besides the known constant data, an initialized static local of a device function is read-only if no device
// code writes it. Host code cannot, since such a variable has no shadow.
static bool is_read_only(const char *file, Codes codes, const DeviceSymbol *symbol) {
  if (!is_device_data(symbol)) return false;
  if (is_fixed_device_data(symbol->name)) return true;
  Strings writers;
  return symbol->initialized && local_static_scope(without_static_prefix(symbol->name)) &&
         find_writers(file, codes, symbol->name, &writers) && !writers.count;
}

static DeviceSymbols symbols_of_form(const char *file, const Code *code) {
  DeviceSymbols symbols;
  if (code->kind == CODE_CUBIN) {
    Cubin cubin = open_cubin(file, code);
    symbols = read_cubin_symbols(cubin);
    close_cubin(cubin);
  } else {
    char *text = unpack_text(file, code);
    symbols = read_ptx_symbols(text);
    release(text);
  }
  return symbols;
}

static Buffer summarize_form(const char *file, Codes codes, const Code *code) {
  DeviceSymbols symbols = symbols_of_form(file, code);
  Buffer form = {0};
  put_number(&form, symbols.count, 4);
  EACH_REF(symbol, symbols) {
    symbol->read_only = is_read_only(file, codes, symbol);
    uint64_t flags = 0;
    for (size_t bit = 0; bit < LENGTH(flag_fields); bit++) flags |= (uint64_t)*flag_of(symbol, bit) << bit;
    put_number(&form, symbol->kind, 1);
    put_number(&form, flags, 1);
    put_text(&form, symbol->name);
    put_number(&form, symbol->size, 8);
    put_number(&form, symbol->uses.count, 4);
    EACH(used, symbol->uses) put_number(&form, used, 4);
    release(symbol->name);
  }
  release(symbols.items);
  forget_pages(code->stored);
  return form;
}

// PTX is slower to read, and says nothing new beside a cubin that was made from it.
static bool repeats_a_cubin(Codes codes, const Code *ptx) {
  return ANY_REF(code, codes, code->kind == CODE_CUBIN && code->arch.number == ptx->arch.number);
}

Bytes summarize(const char *file, Codes codes, Forms forms) {
  const Code *best = first_readable(codes, CODE_CUBIN);
  if (!best) best = first_readable(codes, CODE_PTX);
  if (!best) return (Bytes){0};
  if (forms == ONE_FORM) return contents_of(summarize_form(file, codes, best));
  Buffer summary = {0};
  EACH_REF(code, codes) {
    if (code->packing == PACKED_UNKNOWN) continue;
    bool is_new_ptx = code->kind == CODE_PTX && !repeats_a_cubin(codes, code);
    if (code == best || code->kind == CODE_CUBIN || is_new_ptx)
      put_bytes(&summary, contents_of(summarize_form(file, codes, code)));
  }
  return contents_of(summary);
}

static bool read_form(Bytes *rest, DeviceSymbols *symbols) {
  size_t first = symbols->count, count = take_number(rest, 4);
  for (size_t i = 0; i < count; i++) {
    uint64_t kind = take_number(rest, 1);
    uint64_t flags = take_number(rest, 1);
    DeviceSymbol symbol = {.name = take_text(rest), .kind = (DeviceSymbolKind)kind};
    for (size_t bit = 0; bit < LENGTH(flag_fields); bit++) *flag_of(&symbol, bit) = flags >> bit & 1;
    symbol.size = take_number(rest, 8);
    uint64_t uses = take_number(rest, 4);
    if (!symbol.name || kind > DEVICE_SHARED || uses > rest->size / 4) return false;
    while (uses--) {
      uint64_t used = take_number(rest, 4);
      if (used >= count) return false;
      PUSH(symbol.uses, (uint32_t)(first + used));
    }
    PUSH(*symbols, symbol);
  }
  return true;
}

bool read_summary(Bytes summary, DeviceSymbols *symbols) {
  *symbols = (DeviceSymbols){0};
  bool sound = summary.size;
  while (sound && summary.size) sound = read_form(&summary, symbols);
  if (!sound) *symbols = (DeviceSymbols){0};
  return sound;
}

bool read_code_symbols(const char *file, Codes codes, Forms forms, DeviceSymbols *symbols) {
  return read_summary(summarize(file, codes, forms), symbols);
}
