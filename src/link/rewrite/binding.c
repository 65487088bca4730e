#include "link/rewrite/binding.h"

#include "base/file.h"
#include "format/demangle.h"
#include "link/rewrite/edits.h"
#include "policy/binding_record.h"
#include "stored/manifest.h"

void explain_bindings(const Settings *settings, const Bindings *bindings) {
  if (!explaining) return;
  if (settings->bind != BIND_NONE)
    explain("hiding the registration symbols, so that no other library's modules call in here");
  EACH(entry, bindings->bound.entries) {
    const Bound *bound = entry->value;
    if (is_preemptible(bound->symbol))
      explain("binding %s locally: %s%s", demangle(entry->key), bound->reason,
              bound->cause ? readable_device_name(bound->cause) : "");
  }
  EACH(copy, bindings->copies)
    if (copy->flags & COPY_FOLLOWS && !(copy->flags & COPY_IS_HIDDEN))
      explain("%s follows a sibling's uploads, %s", readable_device_name(copy->name),
              copy->flags & COPY_HAS_SETTERS ? "unless an entry point that only this library has sets it"
                                             : "until this library sets it");
  EACH(hook, bindings->hooks) explain("leaving %s replaceable: it is weak, and not inline", demangle(hook));
}

static bool needs_one_address(const Bound *bound) {
  const HostSymbol *symbol = bound->symbol;
  return bound->kind >= BOUND_KERNEL && is_preemptible(symbol) && symbol->bind == STB_GLOBAL &&
         symbol->type != STT_TLS && !strchr(symbol->name, '@');
}

static bool may_be_overridden(const Bound *bound) {
  const HostSymbol *symbol = bound->symbol;
  return bound->kind == BOUND_FUNCTION && symbol->type == STT_FUNC && symbol->bind == STB_GLOBAL &&
         is_preemptible(symbol) && bound->used_inside && !bound->asked && !strchr(symbol->name, '@') &&
         !strstr(symbol->name, "__device_stub_");
}

static void rename_symbols(const Plan *plan, const Table *renamed) {
  if (!renamed->entries.count) return;
  EACH(input, plan->selection.objects)
    EACH(symbol, input->object->symbols) {
      const char *name = symbol->bind == STB_LOCAL ? NULL : table_get(renamed, symbol->name);
      if (!name || input->object->only_a_device_link) continue;
      size_t index = INDEX_IN(input->object->symbols, symbol);
      // Linkers move a weak name along with a strong one at the same address, as for environ.
      if (symbol->defined) draft_add_alias(draft_of(input), index, symbol->name, symbol->bind);
      draft_rename_symbol(draft_of(input), index, name);
      if (symbol->defined) draft_weaken(input->draft, index);
      if (!symbol->defined)
        draft_add_reference(input->draft, symbol->name, symbol->bind, symbol->type, STV_DEFAULT);
    }
}

Table give_private_names(const Plan *plan, const Bindings *bindings, const char *library,
                         const char *identity) {
  Table renamed = {0};
  EACH(entry, bindings->bound.entries) {
    if (needs_one_address(entry->value)) table_add(&renamed, entry->key, private_name(library, entry->key));
    if (may_be_overridden(entry->value)) table_add(&renamed, entry->key, call_name(identity, entry->key));
  }
  rename_symbols(plan, &renamed);
  return renamed;
}

Table give_group_names(const Plan *plan, const Bindings *bindings, const char *group) {
  Table renamed = {0};
  EACH(entry, bindings->bound.entries) {
    const HostSymbol *symbol = ((const Bound *)entry->value)->symbol;
    if (is_preemptible(symbol) && !strchr(symbol->name, '@'))
      table_add(&renamed, entry->key, private_name(group, entry->key));
  }
  EACH(library, plan->selection.libraries)
    EACH(symbol, library->object->symbols) {
      const char *name = public_name(symbol->name);
      if (*group && symbol->defined && name != symbol->name && same(private_name(group, name), symbol->name))
        table_add(&renamed, name, symbol->name);
    }
  rename_symbols(plan, &renamed);
  return renamed;
}

// Linkers bind a unique symbol, such as an inline function's static, on no weaker ground than being hidden.
static uint8_t binding_visibility(const Bound *bound) {
  const HostSymbol *symbol = bound->symbol;
  bool is_repeatable_data =
      symbol->bind != STB_GLOBAL && (bound->kind == BOUND_DATA || local_static_scope(symbol->name));
  return symbol->bind == STB_GNU_UNIQUE || (is_repeatable_data && !is_function(symbol)) ? STV_HIDDEN
                                                                                        : STV_PROTECTED;
}

void bind_by_visibility(const Bindings *bindings, const Table *renamed, bool certain, ElfDraft *draft) {
  EACH(entry, bindings->bound.entries) {
    const Bound *bound = entry->value;
    if (is_preemptible(bound->symbol) && !bound->perhaps_absent && !table_has(renamed, entry->key))
      draft_add_reference(draft, entry->key, certain ? STB_GLOBAL : STB_WEAK, bound->symbol->type,
                          binding_visibility(bound));
  }
  add_binding_records(bindings, draft);
}

void add_binding_records(const Bindings *bindings, ElfDraft *draft) {
  if (bindings->applied) add_record(draft, BINDINGS_RECORD, binding_record(bindings));
  if (bindings->copies.count) add_record(draft, FOLLOWING_RECORD, following_record(bindings->copies));
}

typedef struct {
  const char *path;
  const ElfFile *file;
  Symbols symbols;
  bool *restored; // for each symbol
} Patch;

// A linker may leave a protected symbol to the loader, which binds it locally. Such a relocation becomes one
// that names no symbol, or else the symbol stays protected.
static void bind_relocations(Patch *patch, const Section *table) {
  const Processor *processor = processor_for(patch->file->header.e_machine);
  Relocations relocations = read_relocations(patch->file, table);
  for (size_t i = 0; i < relocations.count; i++) {
    const Relocation *relocation = &relocations.items[i];
    if (relocation->symbol >= patch->symbols.count || !patch->restored[relocation->symbol]) continue;
    if (relocation->type != processor->slot_relocation &&
        processor->fixup_kind(relocation->type) != FIXUP_POINTER) {
      patch->restored[relocation->symbol] = false;
      continue;
    }
    Elf64_Rela relative = {relocation->offset, processor->relative_relocation,
                           (int64_t)patch->symbols.items[relocation->symbol].value + relocation->addend};
    overwrite_file(patch->path, table->header.sh_offset + i * sizeof relative,
                   bytes_of(&relative, sizeof relative));
  }
}

void restore_visibility(const char *path, const Bindings *bindings, Strings unhidden) {
  Table names = {0};
  EACH(name, unhidden) table_add(&names, name, NULL);
  EACH(entry, bindings->bound.entries) {
    const Bound *bound = entry->value;
    if (is_preemptible(bound->symbol) && bound->kind <= BOUND_TABLE) table_add(&names, entry->key, NULL);
  }
  if (!names.entries.count) return;
  Patch patch = {.path = path, .file = read_elf(path, map_file(path))};
  const Section *table = section_of_type(patch.file, SHT_DYNSYM);
  if (!table || !processor_for(patch.file->header.e_machine)) return;
  patch.symbols = read_symbols(patch.file, SHT_DYNSYM);
  patch.restored = allocate(patch.symbols.count, sizeof(bool));
  for (size_t i = 1; i < patch.symbols.count; i++) {
    const Symbol *symbol = &patch.symbols.items[i];
    patch.restored[i] = symbol->visibility == STV_PROTECTED && symbol->type != STT_GNU_IFUNC &&
                        table_has(&names, symbol->name);
  }
  EACH(section, patch.file->sections)
    if (section->header.sh_type == SHT_RELA && section->header.sh_flags & SHF_ALLOC)
      bind_relocations(&patch, section);
  unsigned char *entries = (unsigned char *)text_of(table->bytes);
  for (size_t i = 1; i < patch.symbols.count; i++)
    if (patch.restored[i]) entries[i * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_other)] -= STV_PROTECTED;
  overwrite_file(path, table->header.sh_offset, bytes_of(entries, table->bytes.size));
}

bool use_private_kernel_names(const Plan *plan, const Object *program) {
  Table made_up = {0}, renamed = {0};
  EACH(symbol, read_symbols(program->elf, SHT_DYNSYM))
    if (!symbol->defined && symbol->value) table_add(&made_up, symbol->name, NULL);
  EACH(library, plan->selection.libraries)
    EACH(symbol, library->object->symbols)
      if (public_name(symbol->name) != symbol->name && table_has(&made_up, public_name(symbol->name)))
        table_add(&renamed, public_name(symbol->name), symbol->name);
  bool changed = false;
  EACH(input, plan->selection.objects)
    EACH(symbol, input->object->symbols) {
      const char *name = symbol->defined ? NULL : table_get(&renamed, symbol->name);
      if (name) draft_rename_symbol(draft_of(input), INDEX_IN(input->object->symbols, symbol), name);
      changed |= name != NULL;
    }
  return changed;
}
