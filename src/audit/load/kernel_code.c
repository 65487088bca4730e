#include "audit/load/kernel_code.h"

#include "device/imports.h"

const Module *optimized_module_of(const Loaded *file) {
  if (file->joined.count) {
    const JoinedFile *record = file->joined.items[0];
    return record->uses_optimized ? module_of_optimized_kernels(record) : NULL;
  }
  // A private file's kernels were optimized with its own copies of the modules, which cannot change.
  const JoinedFile *record = member_record_of(file->binary->elf);
  return record && record->optimized ? module_of_optimized_kernels(record) : NULL;
}

static void add_module(KernelCode *code, const Unit *module, const char *library) {
  PUSH(code->modules, (NamedModule){module, {module_source(module->id), library}});
}

static Units images_among(Units units) { return FILTER_REF(Units, unit, units, unit->kind == UNIT_IMAGE); }

KernelCode kernel_code_in(const char *path, Units units) {
  KernelCode code = {.file = path, .images = images_among(units)};
  EACH_REF(unit, units) {
    if (unit->kind == UNIT_WHOLE) PUSH(code.whole, *unit);
    if (unit->kind == UNIT_MODULE) add_module(&code, unit, NULL);
  }
  code.own_modules = code.modules.count;
  return code;
}

// The copies of imported modules have no ids beside them. The record of imports knows each by its code.
static void add_imported_modules(KernelCode *code, const ElfFile *elf) {
  Imports imports = read_imports(elf);
  bool *is_matched = allocate(imports.count, sizeof *is_matched);
  EACH_REF(copy, units_in_fatbins(elf->name, elf->bytes, section_bytes(elf, COPIES_SECTION))) {
    const Import *import = FIND_REF(each, imports,
                                    !is_matched[INDEX_IN(imports, each)] &&
                                        is_import_of(each, elf->name, each->id, copy->codes));
    if (import) is_matched[INDEX_IN(imports, import)] = true;
    copy->kind = UNIT_MODULE;
    copy->id = import ? import->id : "copy";
    add_module(code, copy, import ? import->library : NULL);
  }
}

static bool is_writable_constant(const JoinedVariable *variable) {
  return variable->flags & VARIABLE_IS_STATE && variable->flags & VARIABLE_IS_CONSTANT;
}

static void add_imported_constants(KernelCode *code, const JoinedFile *record) {
  code->always_reads_by_address |= record->imports_state;
  EACH_MODULE(module, record)
    EACH_VARIABLE(variable, module)
      if (module->flags & MODULE_IS_COPY && is_writable_constant(variable))
        table_add(&code->foreign_constants, variable->name, NULL);
}

// Private files

// The device link of a program may cover modules that lie in its libraries.
static void add_modules_of_image(KernelCode *code, const Loaded *file, const Loaded *holder) {
  EACH_REF(call, holder->received)
    if (call->caller != file) add_module(code, call->module, call->caller->binary->dynamic.name);
  if (holder != file) add_imported_modules(code, holder->binary->elf);
}

static void find_private_code(KernelCode *code, const Loaded *file) {
  const Loaded *holder = file;
  if (file->home && file->home != file && (!code->images.count || file->taken_over)) {
    holder = file->home;
    code->images = images_among(holder->binary->code.units);
    code->shares_images = true;
  }
  add_modules_of_image(code, file, holder);
}

// Joined files

// A file that lacks a symbol has no image. It is shown with all the code that its group offers.
static bool is_joined_with(const JoinedFile *record, const JoinedModule *module) {
  if (!record->image) return same(record->group, module->file->group);
  return map_get(&record->image->held, (uintptr_t)module->original);
}

static void add_joined_modules(KernelCode *code, const JoinedFile *record, const Loaded *other) {
  EACH(theirs, other->joined)
    EACH_MODULE(module, theirs) {
      const Unit *unit = FIND_REF(each, other->binary->code.units, same(each->id, module->id));
      if (unit && is_joined_with(record, module)) add_module(code, unit, other->binary->dynamic.name);
    }
  if (ANY(theirs, other->joined, theirs->image == record->image))
    add_imported_modules(code, other->binary->elf);
}

static Table variables_defined_in(const JoinedFile *record) {
  Table names = {0};
  EACH_MODULE(module, record)
    EACH_VARIABLE(variable, module) table_add(&names, variable->name, NULL);
  return names;
}

// Two files may both define a constant, as they do an inline one. It belongs to the file that is loaded
// first.
static void add_joined_constants(KernelCode *code, const Loaded *file, const Table *own,
                                 const Loaded *other) {
  bool is_loaded_first = depends_on(file, other) || (file->opened && other->order < file->order);
  EACH(theirs, other->joined)
    EACH_MODULE(module, theirs)
      EACH_VARIABLE(variable, module)
        if (is_writable_constant(variable) && (is_loaded_first || !table_has(own, variable->name)))
          table_add(&code->foreign_constants, variable->name, other->binary->dynamic.name);
}

static Units stored_images(const Process *process, const JoinedImage *image) {
  const Loaded *keeper = FIND(file, process->files, stores_image_with(file->binary->elf, image->key));
  return keeper ? images_among(keeper->binary->code.units) : (Units){0};
}

static void find_joined_code(KernelCode *code, const Process *process, const Loaded *file) {
  const JoinedFile *record = file->joined.items[0];
  Table own = variables_defined_in(record);
  // A program is never opened late, and the members of a group are opened together.
  bool may_be_late = !file->binary->dynamic.program && !*record->group;
  code->always_reads_by_address |= record->image && record->image->is_bound;
  EACH(other, process->files) {
    if (other == file || !ANY(theirs, other->joined, same(theirs->group, record->group))) continue;
    add_joined_modules(code, record, other);
    if (may_be_late || code->always_reads_by_address) add_joined_constants(code, file, &own, other);
  }
  code->images = record->image ? stored_images(process, record->image) : (Units){0};
  code->shares_images = true;
}

KernelCode kernel_code_of(const Process *process, const Loaded *file) {
  KernelCode code = kernel_code_in(file->name, file->binary->code.units);
  add_imported_modules(&code, file->binary->elf);
  const JoinedFile *record = member_record_of(file->binary->elf);
  if (record) add_imported_constants(&code, record);
  if (file->joined.count)
    find_joined_code(&code, process, file);
  else
    find_private_code(&code, file);
  code.optimized = optimized_module_of(file);
  return code;
}
