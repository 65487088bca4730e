#include "device/object.h"

#include "device/identity.h"
#include "device/names.h"
#include "device/summary.h"
#include "format/dynamic.h"
#include "format/file_kind.h"
#include "format/host_lto.h"
#include "format/offload.h"
#include "stored/earlier_sections.h"
#include "stored/manifest.h"

bool is_shared_library(const Object *object) { return object->elf && object->elf->header.e_type == ET_DYN; }

const Module *find_module(Modules modules, const char *id) {
  return FIND(module, modules, same(module->id, id));
}

const Module *new_module(const Object *object, const char *id, Bytes from) {
  Module *module = NEW(Module);
  *module = (Module){.kind = UNIT_MODULE,
                     .file = object->name,
                     .id = id,
                     .object = object,
                     .fatbin = fatbin_at(object->name, from)};
  module->codes = read_fatbin(object->name, module->fatbin);
  return module;
}

// A wrapper points to its module's fat binary, which in an object takes a relocation.
static Bytes wrapped_bytes(const Object *object, const Symbol *wrapper) {
  EACH_REF(pointer, relocations_of(object->elf, wrapper->section)) {
    if (pointer->offset != wrapper->value + WRAPPER_DATA_FIELD || pointer->symbol >= object->symbols.count)
      continue;
    const Symbol *target = &object->symbols.items[pointer->symbol];
    Bytes code =
        bytes_from(section_of(object->elf, target)->bytes, target->value + (uint64_t)pointer->addend);
    if (code.size) return code;
  }
  fail_as_damaged(object->name, "a module's wrapper points to no device code");
}

// The linker lays out ids and fat binaries in the same order. A device link adds ids that start with "def ".
static Modules read_embedded_modules(const Object *object) {
  Bytes code = section_bytes(object->elf, RELOCATABLE_CODE_SECTION);
  Modules modules = {0};
  EACH(id, texts_in(section_bytes(object->elf, MODULE_ID_SECTION))) {
    if (!is_module_id(id)) continue;
    Bytes fatbin = take_fatbin(object->name, &code);
    if (!fatbin.size) return (Modules){0};
    PUSH(modules, new_module(object, id, fatbin));
  }
  return modules;
}

Modules embedded_modules(const Object *object) {
  if (!object->embedded.count) REMEMBERED(Modules, object->embedded) = read_embedded_modules(object);
  return object->embedded;
}

const Module *copied_module(const Object *object, const char *id, uint64_t hash) {
  Bytes copies = section_bytes(object->elf, COPIES_SECTION);
  for (Bytes fatbin; (fatbin = take_fatbin(object->name, &copies)).size;)
    if (bytes_hash(fatbin) == hash) return new_module(object, id, fatbin);
  return NULL;
}

static void find_modules(Object *object) {
  Table wrappers = {0}, registrars = {0}, called = {0};
  bool has_other_code = false;
  EACH_REF(symbol, object->symbols) {
    if (!symbol->defined && registrar_id(symbol->name)) table_add(&called, registrar_id(symbol->name), NULL);
    if (!symbol->defined || symbol->bind == STB_LOCAL) continue;
    has_other_code |=
        symbol->bind == STB_GLOBAL && !starts_with(symbol->name, REGISTRAR) && !is_cudaseps(symbol->name);
    const char *id;
    if ((id = after(symbol->name, WRAPPER))) table_add(&wrappers, id, symbol);
    if ((id = after(symbol->name, REGISTRAR)) && table_add(&registrars, id, NULL))
      PUSH(object->registered, id);
  }
  if (is_shared_library(object)) {
    if (wrappers.entries.count)
      object->modules = FILTER(Modules, module, embedded_modules(object), table_has(&wrappers, module->id));
    return;
  }
  object->only_a_device_link =
      !has_other_code && (object->registered.count || has_record(object->elf, MODULES_RECORD));
  EACH_REF(wrapper, wrappers.entries) {
    if (table_has(&registrars, wrapper->key)) continue;
    Modules *list = table_has(&called, wrapper->key) ? &object->modules : &object->detached;
    PUSH(*list, new_module(object, wrapper->key, wrapped_bytes(object, wrapper->value)));
  }
}

void read_as_device_link(Object *object) {
  object->has_device_code = true;
  find_modules(object);
}

static bool names_a_wrapper(Bytes bytes) { return bytes_contain(bytes, WRAPPER); }

bool may_hold_device_code(Bytes bytes) {
  if (!is_relocatable(bytes)) return file_kind(bytes) == KIND_BITCODE && names_a_wrapper(bytes);
  Bytes names = section_names(bytes);
  return bytes_contain(names, WRAPPER_SECTION) || bytes_contain(names, IMAGE_SECTION) ||
         bytes_contain(names, ".cudasep.") || bytes_contain(names, OFFLOAD_SECTION) ||
         (bytes_contain(names, ".gnu.lto_") && names_a_wrapper(bytes));
}

static void take_lto_symbols(Object *object, Symbols symbols) {
  object->opaque = true;
  object->symbols = symbols;
  object->has_device_code = ANY_REF(symbol, symbols, symbol->defined && wrapper_id(symbol->name));
}

Object *read_object(const char *name, Bytes bytes) {
  Object *object = NEW(Object);
  object->name = name;
  if (file_kind(bytes) == KIND_BITCODE) {
    take_lto_symbols(object, read_bitcode_symbols(bytes));
    return object;
  }
  object->elf = read_elf(name, bytes);
  const Elf64_Ehdr *header = &object->elf->header;
  if (header->e_type == ET_REL && !object->elf->sections.count) fail_as_damaged(name, "it has no sections");
  object->symbols = read_symbols(object->elf, is_shared_library(object) ? SHT_DYNSYM : SHT_SYMTAB);
  object->has_device_code = section_named(object->elf, WRAPPER_SECTION) ||
                            (!is_shared_library(object) && has_record(object->elf, MODULES_RECORD));
  if (object->has_device_code)
    find_modules(object);
  else if (defines_symbol(object, "__gnu_lto_slim"))
    take_lto_symbols(object, read_gcc_lto_symbols(object->elf));
  return object;
}

bool read_module_symbols(const Module *module, DeviceSymbols *symbols) {
  if (!module->summary.size)
    REMEMBERED(Bytes, module->summary) = summarize(module->file, module->codes, ALL_FORMS);
  return read_summary(module->summary, symbols);
}

DeviceSymbols users_symbols(const Module *module) {
  DeviceSymbols symbols = {0};
  if (!is_device_runtime(module->id)) read_module_symbols(module, &symbols);
  return symbols;
}

Table dynamically_bound(const Object *library) {
  Table names = {0};
  EACH_REF(section, library->elf->sections)
    if (section->header.sh_flags & SHF_ALLOC)
      EACH_REF(relocation, read_relocations(library->elf, section))
        if (relocation->symbol && relocation->symbol < library->symbols.count)
          table_add(&names, library->symbols.items[relocation->symbol].name, NULL);
  return names;
}

const char *library_name(const Object *library) { return read_dynamic(library->elf).name; }

Digest module_digest(const Module *module) {
  if (!module->digest.low) REMEMBERED(Digest, module->digest) = digest_of(module->fatbin);
  return module->digest;
}

bool is_hash_of(const char *recorded, Bytes fatbin) {
  return same(recorded,
              is_earlier_hash(recorded) ? earlier_bytes_hash(fatbin) : digest_name(digest_of(fatbin)));
}

Digest module_identity(const Module *module) {
  return code_identity(module->object->name, module->id, module->codes);
}

bool is_partly_linked(const Object *object) {
  if (object->modules.count < 2 || is_shared_library(object)) return false;
  return ANY_REF(symbol, object->symbols, symbol->type == STT_FILE && same(symbol->name, "prelink.stub"));
}

Table undefined_device_symbols(Modules modules) {
  Table names = {0};
  EACH(module, modules)
    EACH_REF(symbol, users_symbols(module))
      if (!symbol->defined) table_add(&names, symbol->name, NULL);
  return names;
}

static bool has_symbol(const Object *object, const char *name, bool defined) {
  return ANY_REF(symbol, object->symbols, symbol->defined == defined && same(symbol->name, name));
}

bool imports_symbol(const Object *object, const char *name) { return has_symbol(object, name, false); }

bool defines_symbol(const Object *object, const char *name) { return has_symbol(object, name, true); }
