#include "device/constructors.h"

#include "device/names.h"

enum { ENTRY_SIZE = 8 };

// Where in `section` the first call of a registrar at or after `from` is; UINT64_MAX for nowhere.
static uint64_t next_registrar_call(const Object *object, uint32_t section, uint64_t from) {
  uint64_t nearest = UINT64_MAX;
  EACH_REF(call, relocations_of(object->elf, section))
    if (call->offset >= from && call->offset < nearest && call->symbol < object->symbols.count &&
        registrar_id(object->symbols.items[call->symbol].name))
      nearest = call->offset;
  return nearest;
}

// nvcc's, or clang's.
static bool is_registration_constructor(const char *name) {
  return MATCHES_ONE_OF(name, "*__sti____cudaRegisterAllv", "__cuda_module_ctor");
}

// Whether this relocation of an .init_array section points to such a constructor.
static bool is_registration_entry(const Object *object, const Relocation *entry) {
  if (!object->has_device_code || entry->symbol >= object->symbols.count) return false;
  const Symbol *target = &object->symbols.items[entry->symbol];
  uint64_t start = target->value + (uint64_t)entry->addend;
  const Symbol *function =
      FIND_REF(symbol, object->symbols,
               symbol->type == STT_FUNC && symbol->section == target->section && symbol->value == start);
  if (function) return is_registration_constructor(function->name);
  // With its local symbols stripped, the constructor is known by its shape: a few instructions that end in a
  // call of the registrar.
  return next_registrar_call(object, target->section, start) - start < 96;
}

// Whether these are the relocations of a plain .init_array, whose entries run in link order, and one of them
// is for registration. An object can have several sections of that name.
static bool has_late_entry(const Object *object, const Section *table) {
  const ElfFile *file = object->elf;
  if (table->header.sh_type != SHT_RELA || table->header.sh_info >= file->sections.count ||
      !same(file->sections.items[table->header.sh_info].name, ".init_array"))
    return false;
  return ANY_REF(entry, read_relocations(file, table), is_registration_entry(object, entry));
}

bool registers_late(const Object *object) {
  return object->has_device_code && object->elf &&
         ANY_REF(table, object->elf->sections, has_late_entry(object, table));
}

typedef VECTOR(Elf64_Rela) Entries;

static Bytes slots_for(Entries entries) {
  return bytes_of(allocate(entries.count, ENTRY_SIZE), entries.count * ENTRY_SIZE);
}

static Bytes table_for(Entries entries) {
  return bytes_of(entries.items, entries.count * sizeof(Elf64_Rela));
}

static void hoist_entries(const Object *object, const Section *table, ElfDraft *draft) {
  Entries early = {0}, late = {0};
  EACH_REF(entry, read_relocations(object->elf, table)) {
    Entries *list = is_registration_entry(object, entry) ? &early : &late;
    PUSH(*list,
         (Elf64_Rela){list->count * ENTRY_SIZE, ELF64_R_INFO(entry->symbol, entry->type), entry->addend});
  }
  size_t array = table->header.sh_info;
  draft_set_contents(draft, array, slots_for(late));
  draft_set_contents(draft, section_index(object->elf, table), table_for(late));
  Elf64_Shdr early_array = object->elf->sections.items[array].header, early_table = table->header;
  early_array.sh_flags &= ~(uint64_t)SHF_GROUP; // no group lists the new sections
  early_table.sh_flags &= ~(uint64_t)SHF_GROUP;
  early_table.sh_info = (uint32_t)draft_add_section(draft, EARLY_SECTION, early_array, slots_for(early));
  draft_add_section(draft, ".rela" EARLY_SECTION, early_table, table_for(early));
}

void hoist_registration(const Object *object, ElfDraft *draft) {
  EACH_REF(table, object->elf->sections)
    if (has_late_entry(object, table)) hoist_entries(object, table, draft);
}

bool name_registration(const Object *object, const char *prefix, ElfDraft *draft) {
  const Symbol *constructor = NULL;
  if (object->modules.count != 1) return false;
  EACH_REF(symbol, object->symbols) {
    if (starts_with(symbol->name, prefix)) return false;
    if (symbol->type == STT_FUNC && symbol->defined && is_registration_constructor(symbol->name))
      constructor = symbol;
  }
  if (!constructor || !draft) return constructor;
  size_t alias = draft_add_alias(draft, INDEX_IN(object->symbols, constructor),
                                 format("%s%s", prefix, object->modules.items[0]->id), STB_GLOBAL);
  draft_set_visibility(draft, alias, STV_HIDDEN);
  return true;
}
