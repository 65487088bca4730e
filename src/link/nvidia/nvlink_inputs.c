#include "link/nvidia/nvlink_inputs.h"

#include "device/host_references.h"
#include "device/names.h"

typedef enum { SLICE_OF_MODULE, SLICE_OF_OBJECT, SLICE_OF_COPY, SLICE_TO_KEEP } SliceKind;

static bool keeps_more_of(const Image *image, const Module *module) {
  return ANY(kept, image->kept, kept->module == module);
}

static const char *write_slice(const Image *image, const Module *module, SliceKind kind) {
  const ElfFile *file = module->object->elf;
  const Section *ids = kind == SLICE_OF_OBJECT ? section_named(file, MODULE_ID_SECTION) : NULL;
  const Section *code = kind == SLICE_OF_OBJECT ? section_named(file, RELOCATABLE_CODE_SECTION) : NULL;
  ElfDraft *slice = draft_new(file->header.e_machine);
  Elf64_Shdr header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = 8};
  draft_add_section(slice, MODULE_ID_SECTION, header, ids ? ids->bytes : text_with_nul(module->id));
  draft_add_section(slice, RELOCATABLE_CODE_SECTION, header, code ? code->bytes : module->fatbin);
  draft_add_section(slice, WRAPPER_SECTION, header, (Bytes){0}); // nvlink only looks whether it is there
  // These list the kernels and variables that host code names; nvlink may drop others. None of a copy's are
  // named.
  EACH(section, file->sections) {
    if (!starts_with(section->name, HOST_REFERENCES) || kind == SLICE_TO_KEEP) continue;
    size_t list = draft_add_section(slice, section->name, header, (Bytes){0});
    EACH(kept, image->kept)
      if (kept->module == module && same(section->name, host_reference_section(kept->symbol->kind)))
        draft_append(slice, list, text_with_nul(kept->symbol->name));
    draft_append(slice, list, kind == SLICE_OF_COPY ? bytes_of("", 1) : section->bytes);
  }
  return write_temporary_draft(slice, "module.o");
}

// Whether nvlink, given the archive, would take planned modules and nothing else.
static bool is_wholly_planned(InputFile *file, const Plan *plan, const Table *given) {
  EACH(entry, file->archive->index)
    if (is_registration_symbol(entry->symbol) && !starts_with(entry->symbol, WRAPPER)) return false;
  EACH(input, objects_with_modules(file)) {
    const Object *object = input->object;
    if (object->modules.count != 1 || input->adopted) return false;
    const char *id = object->modules.items[0]->id;
    bool planned = table_has(&plan->wanted, id) && table_get(&plan->hosts, id) == input;
    if (is_device_runtime(id) ? planned : !planned || table_has(given, id)) return false;
  }
  return true;
}

static bool has_modules(InputFile *file) { return file && file->archive && objects_with_modules(file).count; }

// Whether nvlink may be given this -l. Adds to `given` the modules that it then finds by itself.
static bool is_harmless(const Item *library, const Plan *plan, Table *given) {
  if (library->for_linker || !is_plain_name(library->value) || *library->value == ':') return false;
  EACH(operand, plan->request.inputs->operands) {
    if (operand->item != library) continue;
    if (has_modules(operand->beside) || (operand->file->archive && operand->file->archive->thin))
      return false;
    if (!has_modules(operand->file)) continue;
    // nvlink knows no scripts and no -Bstatic, and takes nothing from a shared library that it finds first.
    if (operand->from_script ||
        find_file(plan->request.inputs->folders, format("lib%s.so", library->value)) ||
        !is_plain_name(operand->file->path) || !is_wholly_planned(operand->file, plan, given))
      return false;
    EACH(input, objects_with_modules(operand->file))
      table_add(given, input->object->modules.items[0]->id, NULL);
  }
  return true;
}

static void keep_harmless_libraries(NvlinkInputs *inputs, const Plan *plan, const HostLine *line,
                                    Table *given) {
  EACH(folder, plan->request.inputs->folders)
    if (is_plain_name(folder)) PUSH(inputs->folders, folder);
  EACH(item, line->items)
    if (IS_OPTION(item, "l") && is_harmless(item, plan, given)) PUSH(inputs->libraries, item->value);
}

NvlinkInputs nvlink_inputs(const Plan *plan, const Image *image, const HostLine *line) {
  NvlinkInputs inputs = {0};
  Table given = {0};
  if (line) keep_harmless_libraries(&inputs, plan, line, &given);
  EACH(module, image->modules) {
    if (table_has(&given, module->id)) continue;
    bool partly_linked = !image->keeps_all && is_partly_linked(module->object);
    const InputObject *host = table_get(&plan->hosts, module->id);
    const char *path =
        host && !host->member && !host->adopted && host->object->modules.count == 1 ? host->file->path : "";
    if (image->keeps_all)
      path = write_slice(image, module, SLICE_TO_KEEP);
    else if (!ends_with(path, ".o") || !is_plain_name(path) || keeps_more_of(image, module))
      path = write_slice(image, module, partly_linked ? SLICE_OF_OBJECT : SLICE_OF_MODULE);
    if (partly_linked)
      EACH(other, module->object->modules) table_add(&given, other->id, NULL);
    if (!same(path, module->object->name)) table_add(&inputs.titles, path, module->object->name);
    PUSH(inputs.files, path);
  }
  EACH(copy, image->copies) {
    PUSH(inputs.files, write_slice(image, copy, image->keeps_all ? SLICE_TO_KEEP : SLICE_OF_COPY));
    table_add(&inputs.titles, LAST(inputs.files), copy->object->name);
  }
  return inputs;
}
