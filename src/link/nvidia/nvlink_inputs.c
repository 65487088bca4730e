#include "link/nvidia/nvlink_inputs.h"

#include "analysis/constant_banks.h"
#include "device/host_references.h"
#include "device/names.h"

typedef enum { SLICE_OF_MODULE, SLICE_OF_OBJECT, SLICE_OF_COPY } SliceKind;

// A *slice* is a temporary object that holds just one module, for nvlink. nvlink drops the kernels and
// variables that no module's list of host references names, but only if every input has such a list. So
// cudasep steers that by writing slices with the lists, with longer lists, or with none.
typedef struct {
  const Image *image;
  bool drops_unnamed;
  KeptSymbols kept; // to add to the lists
  Table fatbins;    // see with_distinct_constants()
} Slicing;

// An image may have to keep everything in its own modules, and yet drop the unused kernels of its copies.
// nvlink has no option for that, so dropping stays on, and every symbol of the modules is added to their
// lists.
static Slicing slicing_for(const Image *image) {
  bool drops_from_copies =
      image->copies.count && !image->keeps_copies_whole &&
      ALL(module, image->modules, lists_host_references(module) && !is_shared_library(module->object));
  Slicing slicing = {.image = image, .drops_unnamed = !image->keeps_all || drops_from_copies};
  if (!slicing.drops_unnamed) return slicing;
  PUSH_ALL(slicing.kept, image->kept);
  EACH(module, image->keeps_all ? image->modules : (Modules){0}) {
    Table seen = {0};
    EACH_REF(symbol, users_symbols(module))
      if (symbol->external && is_users_symbol(symbol) && table_add(&seen, symbol->name, NULL))
        PUSH(slicing.kept, (KeptSymbol){module, symbol});
  }
  if (ALL(module, image->modules, lists_host_references(module)))
    slicing.fatbins = with_distinct_constants(code_of_image(image));
  return slicing;
}

static bool must_be_changed(const Slicing *slicing, const Module *module) {
  return table_has(&slicing->fatbins, module->id) || ANY_REF(kept, slicing->kept, kept->module == module);
}

static const char *write_slice(const Slicing *slicing, const Module *module, SliceKind kind) {
  const ElfFile *file = module->object->elf;
  const Section *ids = kind == SLICE_OF_OBJECT ? section_named(file, MODULE_ID_SECTION) : NULL;
  const Section *code = kind == SLICE_OF_OBJECT ? section_named(file, RELOCATABLE_CODE_SECTION) : NULL;
  const Bytes *replaced = table_get(&slicing->fatbins, module->id);
  ElfDraft *slice = draft_new(file->header.e_machine);
  Elf64_Shdr header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = 8};
  draft_add_section(slice, MODULE_ID_SECTION, header, ids ? ids->bytes : text_with_nul(module->id));
  Bytes fatbin = replaced ? *replaced : module->fatbin;
  draft_add_section(slice, RELOCATABLE_CODE_SECTION, header, code ? code->bytes : fatbin);
  draft_add_section(slice, WRAPPER_SECTION, header, (Bytes){0}); // nvlink only looks whether it is there
  EACH_REF(section, file->sections) {
    if (!starts_with(section->name, HOST_REFERENCES) || !slicing->drops_unnamed) continue;
    size_t list = draft_add_section(slice, section->name, header, (Bytes){0});
    EACH_REF(kept, slicing->kept)
      if (kept->module == module && same(section->name, host_reference_section(kept->symbol->kind)))
        draft_append(slice, list, text_with_nul(kept->symbol->name));
    // Host code names nothing in a copy.
    draft_append(slice, list, kind == SLICE_OF_COPY ? bytes_of("", 1) : section->bytes);
  }
  return write_temporary_draft(slice, "module.o");
}

// Whether nvlink, given the archive, would take planned modules and nothing else.
static bool is_wholly_planned(const InputFile *file, const Plan *plan, const Slicing *slicing,
                              const Table *given) {
  EACH_REF(entry, file->archive->index)
    if (is_registration_symbol(entry->symbol) && !starts_with(entry->symbol, WRAPPER)) return false;
  EACH(input, objects_with_modules(file)) {
    const Object *object = input->object;
    if (object->modules.count != 1 || input->adopted || must_be_changed(slicing, object->modules.items[0]))
      return false;
    const char *id = object->modules.items[0]->id;
    bool planned = table_has(&plan->wanted, id) && table_get(&plan->hosts, id) == input;
    if (is_device_runtime(id) ? planned : !planned || table_has(given, id)) return false;
  }
  return true;
}

static bool has_modules(const InputFile *file) {
  return file && file->archive && objects_with_modules(file).count;
}

// Whether nvlink may be given this -l. Adds to `given` the modules that it then finds by itself.
static bool is_harmless(const Item *library, const Plan *plan, const Slicing *slicing, Table *given) {
  if (library->for_linker || !is_plain_name(library->value) || *library->value == ':') return false;
  EACH_REF(operand, plan->request.inputs->operands) {
    if (operand->item != library) continue;
    if (has_modules(operand->beside) || (operand->file->archive && operand->file->archive->thin))
      return false;
    if (!has_modules(operand->file)) continue;
    // nvlink knows no scripts and no -Bstatic, and takes nothing from a shared library that it finds first.
    if (operand->from_script ||
        find_file(plan->request.inputs->folders, format("lib%s.so", library->value)) ||
        !is_plain_name(operand->file->path) || !is_wholly_planned(operand->file, plan, slicing, given))
      return false;
    EACH(input, objects_with_modules(operand->file))
      table_add(given, input->object->modules.items[0]->id, NULL);
  }
  return true;
}

static void keep_harmless_libraries(NvlinkInputs *inputs, const Plan *plan, const HostLine *line,
                                    const Slicing *slicing, Table *given) {
  EACH(folder, plan->request.inputs->folders)
    if (is_plain_name(folder)) PUSH(inputs->folders, folder);
  EACH_REF(item, line->items)
    if (IS_OPTION(item, "l") && is_harmless(item, plan, slicing, given)) PUSH(inputs->libraries, item->value);
}

NvlinkInputs nvlink_inputs(const Plan *plan, const Image *image, const HostLine *line) {
  NvlinkInputs inputs = {0};
  Table given = {0};
  Slicing slicing = slicing_for(image);
  inputs.drops_unnamed = slicing.drops_unnamed;
  if (line) keep_harmless_libraries(&inputs, plan, line, &slicing, &given);
  EACH(module, image->modules) {
    if (table_has(&given, module->id)) continue;
    bool partly_linked = is_partly_linked(module->object);
    const InputObject *host = table_get(&plan->hosts, module->id);
    bool has_own_file = host && !host->member && !host->adopted && host->object->modules.count == 1;
    const char *path = has_own_file ? host->file->path : "";
    if (!ends_with(path, ".o") || !is_plain_name(path) || must_be_changed(&slicing, module))
      path = write_slice(&slicing, module, partly_linked ? SLICE_OF_OBJECT : SLICE_OF_MODULE);
    if (partly_linked)
      EACH(other, module->object->modules) table_add(&given, other->id, NULL);
    if (!same(path, module->object->name)) table_add(&inputs.titles, path, module->object->name);
    PUSH(inputs.files, path);
  }
  EACH(copy, image->copies) {
    PUSH(inputs.files, write_slice(&slicing, copy, SLICE_OF_COPY));
    table_add(&inputs.titles, LAST(inputs.files), copy->object->name);
  }
  // An object with no lists of host references makes nvlink keep everything. It also serves as an input where
  // there is nothing to link.
  uint16_t machine = plan->request.inputs->machine;
  if (!slicing.drops_unnamed || !inputs.files.count)
    PUSH(inputs.files, write_temporary_draft(draft_new(machine ? machine : EM_X86_64), "empty.o"));
  return inputs;
}
