#include "link/rewrite/offloaded.h"

#include "base/file.h"
#include "device/constructors.h"
#include "device/emitter.h"
#include "device/names.h"
#include "device/units.h"
#include "format/instruction.h"
#include "format/offload.h"
#include "policy/joining.h"

const char *obstacle_to_adopting(const Object *object) {
  EACH_REF(entry, read_offload_entries(offload_table(object->elf)))
    if (!entry->is_plain) return "a managed variable, a texture reference or a surface reference";
  return processor_for(object->elf->header.e_machine) ? read_offloaded_code(object->elf).obstacle
                                                      : "host code for an unknown processor";
}

// Offset in the table -> Relocation
static Table pointers_in(const ElfFile *file, const Section *table) {
  Table pointers = {0};
  EACH_REF(relocation, relocations_of(file, section_index(file, table)))
    table_add(&pointers, number_key(relocation->offset), relocation);
  return pointers;
}

// The pointer at `offset` in clang's table, as an argument for a call. A local target gets a hidden symbol of
// its own: a section symbol with a PC-relative addend would point to the wrong string once the linker has
// merged strings.
static CallArgument address_in(ElfDraft *draft, const Object *object, const char *id, const Table *pointers,
                               uint64_t offset) {
  const Relocation *pointer = table_get(pointers, number_key(offset));
  if (!pointer || pointer->symbol >= object->symbols.count)
    fail_as_damaged(object->name, "an offloading entry points to nothing");
  const Symbol *target = &object->symbols.items[pointer->symbol];
  if (target->bind != STB_LOCAL) return (CallArgument){PASS_GLOBAL_ADDRESS, pointer->symbol, pointer->addend};
  Symbol place = {.value = target->value + (uint64_t)pointer->addend,
                  .section = target->section,
                  .visibility = STV_HIDDEN};
  return (CallArgument){
      PASS_ADDRESS, draft_define(draft, format("__cudasep_entry%s_%ju", id, (uintmax_t)offset), place), 0};
}

static size_t import(ElfDraft *draft, const char *name) {
  return draft_add_reference(draft, name, STB_GLOBAL, STT_NOTYPE, STV_DEFAULT);
}

static void register_entries(Emitter *emitter, const Object *object, const char *id) {
  const Section *table = offload_table(object->elf);
  OffloadEntries entries = read_offload_entries(table);
  if (!entries.count) return;
  Table pointers = pointers_in(object->elf, table);
  size_t for_kernel = import(emitter->draft, "__cudaRegisterFunction"),
         for_variable = import(emitter->draft, "__cudaRegisterVar");
  EACH_REF(entry, entries) {
    CallArgument name = address_in(emitter->draft, object, id, &pointers, entry->name_at);
    CallArgument arguments[MOST_CALL_ARGUMENTS] = {
        {PASS_FIRST_PARAMETER, 0, 0},
        address_in(emitter->draft, object, id, &pointers, entry->address_at),
        name,
        name};
    arguments[4].value = entry->size ? entry->is_extern : -1; // a kernel's limit of threads
    arguments[5].value = (int64_t)entry->size;
    arguments[6].value = entry->is_constant;
    emit_call(emitter, entry->size ? for_variable : for_kernel, arguments, MOST_CALL_ARGUMENTS);
  }
  draft_rename_section(emitter->draft, section_index(object->elf, table), ".cudasep.entries");
}

static CallArgument end_function(Emitter *emitter, const char *name, uint64_t start) {
  emit_return(emitter);
  Symbol symbol = {.value = start,
                   .size = emitter->code.size - start,
                   .section = (uint32_t)emitter->section,
                   .type = STT_FUNC,
                   .visibility = STV_HIDDEN};
  return (CallArgument){PASS_ADDRESS, draft_define(emitter->draft, name, symbol), 0};
}

static size_t add_data(ElfDraft *draft, const char *section, uint64_t flags, uint64_t alignment,
                       Bytes contents) {
  uint32_t type = starts_with(section, ".init_array") ? SHT_INIT_ARRAY : SHT_PROGBITS;
  return draft_add_section(
      draft, section, (Elf64_Shdr){.sh_type = type, .sh_flags = SHF_ALLOC | flags, .sh_addralign = alignment},
      contents);
}

static size_t name_data(ElfDraft *draft, const char *name, size_t section, uint8_t visibility) {
  return draft_define(draft, name,
                      (Symbol){.size = draft_section_size(draft, section),
                               .section = (uint32_t)section,
                               .type = STT_OBJECT,
                               .visibility = visibility});
}

// Returns the wrapper's symbol.
static size_t add_wrapper(ElfDraft *draft, uint16_t machine, const char *id, Bytes fatbin) {
  size_t code = name_data(draft, format("__cudasep_code%s", id),
                          add_data(draft, RELOCATABLE_CODE_SECTION, 0, 8, fatbin), STV_HIDDEN);
  uint64_t *fields = allocate(3, sizeof *fields);
  fields[0] = WRAPPER_MAGIC | UINT64_C(1) << 32;
  size_t section = add_data(draft, WRAPPER_SECTION, SHF_WRITE, 8, bytes_of(fields, 3 * sizeof *fields));
  draft_add_relocation(draft, section, (Relocation){8, 0, (uint32_t)code, pointer_relocation(machine)});
  return name_data(draft, format(WRAPPER "%s", id), section, STV_DEFAULT);
}

static void add_registration(ElfDraft *draft, const Object *object, const char *id, size_t wrapper) {
  uint16_t machine = object->elf->header.e_machine;
  size_t id_text = name_data(draft, format("__cudasep_id%s", id),
                             add_data(draft, MODULE_ID_SECTION, 0, 1, text_with_nul(id)), STV_HIDDEN);
  Emitter emitter = {
      draft, add_data(draft, ".text.cudasep_registration", SHF_EXECINSTR, 16, (Bytes){0}), machine, {0}};
  emit_entry(&emitter);
  register_entries(&emitter, object, id);
  CallArgument callback = end_function(&emitter, format("__cudasep_callback%s", id), 0);

  uint64_t start = emitter.code.size;
  emit_entry(&emitter);
  CallArgument nothing = end_function(&emitter, format("__cudasep_keep%s", id), start);

  start = emitter.code.size;
  emit_entry(&emitter);
  const CallArgument arguments[] = {
      callback, {PASS_GLOBAL_ADDRESS, wrapper, 0}, {PASS_ADDRESS, id_text, 0}, nothing};
  emit_call(&emitter, import(draft, registrar_of(id)), arguments, LENGTH(arguments));
  CallArgument constructor = end_function(&emitter, format(CONSTRUCTOR_ALIAS "%s", id), start);
  draft_set_contents(draft, emitter.section, contents_of(emitter.code));
  size_t array = add_data(draft, EARLY_SECTION, SHF_WRITE, 8, bytes_of(allocate(1, 8), 8));
  draft_add_relocation(draft, array,
                       (Relocation){0, 0, (uint32_t)constructor.symbol, pointer_relocation(machine)});
}

void adopt_offloaded_code(Inputs *inputs, const InputObject *input) {
  const Object *object = input->object;
  Unit unit = offloaded_unit(object->elf);
  ElfDraft *draft = draft_copy(object->elf);
  EACH_REF(section, object->elf->sections) {
    if (!same(section->name, OFFLOAD_SECTION)) continue;
    size_t index = section_index(object->elf, section);
    draft_rename_section(draft, index, ".cudasep.unused");
    draft_set_type(draft, index, SHT_PROGBITS);
    draft_set_contents(draft, index, (Bytes){0});
  }
  add_registration(draft, object, unit.id,
                   add_wrapper(draft, object->elf->header.e_machine, unit.id, unit.fatbin));
  const char *path = write_temporary_draft(draft, "adopted.o");
  adopt_version(inputs, input, read_object(object->name, map_file(path)), format(WRAPPER "%s", unit.id));
}
