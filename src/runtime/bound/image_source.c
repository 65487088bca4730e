#include "runtime/bound/image_source.h"

static void label_variables(ImageSource *source, const PtxModule *module) {
  EACH_POINTER(PtxItem, item, module->items) {
    if (!is_ptx_variable(item)) continue;
    item->has_one_copy = map_get(&source->variables, span_hash(item->name));
    item->is_foreign = map_get(source->foreign_variables, span_hash(item->name));
  }
}

ImageSource read_image_source(JoinedModule *const *modules, size_t count, unsigned architecture,
                              const Map *foreign_variables) {
  ImageSource source = {carried_allocate(count, sizeof(ModuleSource)), count,
                        .foreign_variables = foreign_variables};
  for (size_t i = 0; i < count; i++) {
    ModuleSource *module = &source.modules[i];
    module->module = modules[i];
    if (is_device_runtime_module(modules[i])) continue;
    EACH_VARIABLE(variable, modules[i]) map_put(&source.variables, joined_hash(variable->name), variable);
    module->entry = ptx_in_fatbin(modules[i]->fatbin, architecture);
    if (module->entry.text) module->ptx = add_ptx_module(&source.program, module->entry.text, i);
  }
  resolve_ptx_names(&source.program);
  EACH_POINTER(const PtxModule, module, source.program.modules) label_variables(&source, module);
  return source;
}

// Machine code has the variable's address in its instructions, and a constant's place in the bank.
static void pin_variable(ImageSource *source, const JoinedModule *user, uint64_t name) {
  JoinedVariable *variable = map_get(&source->variables, name);
  if (!variable || !(variable->flags & VARIABLE_IS_STATE) || !map_get(source->foreign_variables, name) ||
      map_get(&source->pins, name))
    return;
  map_put(&source->pins, name, variable);
  append_pointer(&source->pinned, variable);
  if (!(variable->flags & VARIABLE_IS_CONSTANT)) return;
  source->culprit = user;
  source->constant = variable;
}

bool defines_name(const JoinedModule *module, uint64_t name) {
  EACH_SYMBOL(symbol, module)
    if (symbol->hash == name && symbol->flags & SYMBOL_DEFINED) return true;
  return false;
}

static void require_for_machine_code(ImageSource *source, uint64_t name) {
  PtxItem *item = map_get(&source->program.externals, name);
  if (item && item->is_definition) {
    item->keeps_definition = true;
    item->module->is_needed[NEAR_VERSION] = true;
    require_item(&source->program, item, NEAR_VERSION);
    return;
  }
  EACH_SOURCE(other, source)
    if (!other->ptx && defines_name(other->module, name)) require_source(source, other);
}

void require_source(ImageSource *source, ModuleSource *module) {
  if (module->ptx) require_module(&source->program, module->ptx);
  if (module->ptx || module->is_linked) return;
  module->is_linked = true;
  EACH_VARIABLE(variable, module->module) pin_variable(source, module->module, joined_hash(variable->name));
  EACH_SYMBOL(symbol, module->module) {
    if (symbol->flags & SYMBOL_DEFINED) continue;
    pin_variable(source, module->module, symbol->hash);
    require_for_machine_code(source, symbol->hash);
  }
}

static bool is_wanted(const ImageSource *source, const JoinedModule *opaque) {
  // No record lists the calls of the device runtime, so it is wanted by any code that may make one.
  EACH_SOURCE(other, source)
    if (other->is_linked && is_device_runtime_module(opaque)) return true;
  EACH_POINTER(const PtxModule, module, source->program.modules)
    EACH_POINTER(const PtxItem, item, module->items) {
      const PtxItem *meaning = item->meaning;
      if (item->linkage != PTX_EXTERN || meaning->is_definition || meaning->is_foreign ||
          !meaning->is_needed[NEAR_VERSION])
        continue;
      if (is_device_runtime_module(opaque) ? span_has(item->name, "cuda")
                                           : defines_name(opaque, span_hash(item->name)))
        return true;
    }
  return false;
}

void require_opaque_modules(ImageSource *source) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    EACH_SOURCE(module, source) {
      if (module->ptx || module->is_linked || !is_wanted(source, module->module)) continue;
      require_source(source, module);
      has_grown = true;
    }
  }
}

void free_image_source(ImageSource *source) {
  free_ptx_program(&source->program);
  EACH_SOURCE(module, source) carried_free(module->entry.text);
  carried_free(source->modules);
  carried_free((void *)source->pinned.items);
  map_clear(&source->variables);
  map_clear(&source->pins);
}

bool is_list_of_pointers(const PtxItem *item) {
  return item->kind == PTX_GLOBAL && item->is_definition && !item->has_one_copy &&
         (span_has(item->name, "_ZTV") || span_has(item->name, POINTER_LIST_NAME));
}

size_t size_of_pointer_list(const PtxItem *list) {
  size_t size = 0;
  for (PtxValue value = {0}; next_ptx_value(list, &value);) size = value.offset + 8;
  return size;
}
