#include "device/units.h"

#include "base/file.h"
#include "device/names.h"
#include "device/summary.h"
#include "format/offload.h"

enum { FATBINS_PER_SWEEP = 4 };

Units units_in_fatbins(const char *file, Bytes whole, Bytes rest) {
  Units units = {0};
  for (Bytes fatbin; (fatbin = take_fatbin(file, &rest)).size;) {
    PUSH(units, (Unit){.file = file, .id = "", .fatbin = fatbin, .codes = read_fatbin(file, fatbin)});
    if (units.count % FATBINS_PER_SWEEP == 0) forget_pages(whole);
  }
  return units;
}

static Units units_in(const ElfFile *file, const char *name) {
  return units_in_fatbins(file->name, file->bytes, section_bytes(file, name));
}

// The linker keeps ids and fat binaries in the same order, so they are paired by position. If the counts
// differ, a tool has stripped the code. The modules are then listed without it, since they still call their
// registrars.
static void add_modules(DeviceCode *code, const ElfFile *file, bool sealed) {
  Units found = units_in(file, sealed ? SEALED_CODE_SECTION : RELOCATABLE_CODE_SECTION);
  Strings texts = texts_in(section_bytes(file, sealed ? SEALED_ID_SECTION : MODULE_ID_SECTION));
  Strings ids = FILTER(Strings, text, texts, is_module_id(text));
  EACH(text, texts)
    if (starts_with(text, "def ")) PUSH(code->linked, after(text, "def "));
  for (size_t i = 0; i < ids.count; i++) {
    Unit module = found.count == ids.count ? found.items[i] : (Unit){.file = file->name};
    module.kind = UNIT_MODULE;
    module.id = ids.items[i];
    module.sealed = sealed;
    PUSH(code->units, module);
  }
}

Offsets image_wrappers(const Section *wrappers) {
  Offsets offsets = {0};
  for (size_t at = 0; wrappers && bytes_hold(wrappers->bytes, at, WRAPPER_SIZE); at += 8)
    if (little_endian(wrappers->bytes, at, 4) == WRAPPER_MAGIC &&
        little_endian(wrappers->bytes, at + 4, 4) == IMAGE_WRAPPER_VERSION)
      PUSH(offsets, at);
  return offsets;
}

// clang's objects have no module id, so one is made up in nvcc's form, from the source's name and a hash of
// the object.
Unit offloaded_unit(const ElfFile *object) {
  Bytes fatbin = read_offloaded_code(object).fatbin;
  if (!fatbin.size) return (Unit){0};
  Symbols symbols = read_symbols(object, SHT_SYMTAB);
  char *source = copy_of_text(
      symbols.count > 1 && symbols.items[1].type == STT_FILE ? base_name(symbols.items[1].name) : "clang");
  for (char *at = source; *at; at++)
    if (!isalnum((unsigned char)*at)) *at = '_';
  uint64_t hash = bytes_hash(object->bytes);
  const char *id =
      format("_%08x_%zu_%s_%08x", (unsigned)(hash >> 32), strlen(source), source, (unsigned)hash);
  return (Unit){.kind = UNIT_MODULE,
                .file = object->name,
                .id = id,
                .fatbin = fatbin,
                .codes = read_fatbin(object->name, fatbin)};
}

DeviceCode read_device_code(const ElfFile *file) {
  DeviceCode code = {.units = units_in(file, IMAGE_SECTION)};
  if (file->header.e_type == ET_REL && image_wrappers(section_named(file, WRAPPER_SECTION)).count)
    EACH_REF(unit, code.units) unit->kind = UNIT_IMAGE;
  add_modules(&code, file, false);
  add_modules(&code, file, true);
  Unit offloaded = file->header.e_type == ET_REL ? offloaded_unit(file) : (Unit){0};
  if (offloaded.fatbin.size) PUSH(code.units, offloaded);
  return code;
}

bool read_unit_symbols(const Unit *unit, uint64_t limit, DeviceSymbols *symbols) {
  if (unit->summary.size) return read_summary(unit->summary, symbols);
  Codes small = FILTER_REF(Codes, code, unit->codes, code->size <= limit);
  return read_code_symbols(unit->file, small, ONE_FORM, symbols);
}

bool is_users_symbol(const DeviceSymbol *symbol) {
  return symbol->defined && !is_toolchain_symbol(symbol->name) &&
         (symbol->kind == DEVICE_KERNEL || (is_device_data(symbol) && !is_empty_tag(symbol->name)));
}

bool holds_nothing(const Unit *unit) {
  DeviceSymbols symbols = {0};
  bool empty = read_unit_symbols(unit, UNPACKING_LIMIT, &symbols);
  EACH_REF(symbol, symbols) empty &= !is_users_symbol(symbol);
  release(symbols.items);
  return empty;
}
