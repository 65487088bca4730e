#include "runtime/bound/bound_code.h"

#include "runtime/bound/image_source.h"
#include "runtime/bound/support_module.h"
#include "runtime/bound/translations.h"
#include "runtime/joined/optimized.h"
#include <string.h>

typedef struct {
  const BoundCodeRequest *request;
  ImageSource source;
  PtxWriter writer;
  Map function_numbers; // a PtxItem's address -> its place in the program's `pointed_to`
  unsigned register_limit;
  Needs needs;
  BoundCode code;
} CodeDraft;

static void add_need(CodeDraft *draft, Need need, Span name) {
  need.name_size = (uint32_t)(span_size(name) / 8 * 8 + 8);
  append_bytes(&draft->code.needs, &need, sizeof need);
  append_span(&draft->code.needs, name);
  append_bytes(&draft->code.needs, (char[8]){0}, need.name_size - span_size(name));
}

static Span span_of_text(const char *text) { return (Span){text, text + strlen(text)}; }

static void note_obstacle(CodeDraft *draft, Obstacle obstacle, const JoinedModule *culprit, Span subject) {
  if (draft->code.obstacle) return;
  draft->code.obstacle = obstacle;
  draft->code.culprit = culprit;
  append_span(&draft->code.subject, subject);
}

// What is needed

static bool is_own_module(const CodeDraft *draft, const ModuleSource *module) {
  return map_get(draft->request->own_modules, (uintptr_t)module->module);
}

// A variable with no earlier home lives here, where a later image will look for it. Only a constant that
// nothing can write is of no use to those.
static void require_own_variables(CodeDraft *draft, ModuleSource *module) {
  EACH_VARIABLE(variable, module->module) {
    uint64_t name = joined_hash(variable->name);
    if (variable->flags == VARIABLE_IS_CONSTANT || map_get(draft->request->foreign_variables, name)) continue;
    const PtxItem *item = module->ptx ? map_get(&module->ptx->names, name) : NULL;
    if (item) require_item(&draft->source.program, item->meaning, NEAR_VERSION);
    if (!module->ptx) require_source(&draft->source, module);
  }
}

static bool is_in_base(const CodeDraft *draft, const ModuleSource *module) {
  return draft->request->exchanges_pointers && image_holds(draft->request->image->base, module->module);
}

// Any of them may arrive through a pointer.
static void require_functions_of_base(CodeDraft *draft) {
  EACH_SOURCE(module, &draft->source) {
    if (!module->ptx || !is_in_base(draft, module)) continue;
    EACH_POINTER(const PtxItem, item, module->ptx->items)
      EACH_POINTER(PtxItem, used, item->mentions)
        if (used->kind == PTX_FUNCTION && used->is_definition)
          require_address_of(&draft->source.program, used);
  }
}

static bool reaches_indirect_call(const PtxItem *code, Map *visited) {
  if (map_get(visited, (uintptr_t)code)) return false;
  map_put(visited, (uintptr_t)code, (void *)code);
  EACH_POINTER(const PtxItem, callee, code->calls)
    if (reaches_indirect_call(callee, visited)) return true;
  return code->calls_indirectly;
}

static void fit_into_kernel(CodeDraft *draft, const PtxItem *kernel) {
  Map visited = {0};
  GrowingText name = {0};
  append_span(&name, kernel->name);
  KernelBudget budget = reaches_indirect_call(kernel, &visited)
                            ? draft->request->budget_of(draft->request->image->base, name.data)
                            : (KernelBudget){0};
  if (budget.registers && (!draft->register_limit || budget.registers < draft->register_limit))
    draft->register_limit = budget.registers;
  if (budget.stack > draft->needs.callers_stack) draft->needs.callers_stack = budget.stack;
  map_clear(&visited);
  carried_free(name.data);
}

// Portable functions must fit each earlier kernel that may call them.
static void require_portable_versions(CodeDraft *draft) {
  PtxProgram *program = &draft->source.program;
  EACH_SOURCE(module, &draft->source) {
    if (!module->ptx || !is_in_base(draft, module) || !program->pointed_to.count) continue;
    EACH_POINTER(const PtxItem, item, module->ptx->items)
      if (item->kind == PTX_KERNEL && item->is_definition) fit_into_kernel(draft, item);
  }
  draft->needs.has_portable_versions = draft->writer.has_portable_versions = draft->register_limit;
  if (!draft->register_limit) return;
  EACH_POINTER(PtxItem, function, program->pointed_to) require_item(program, function, PORTABLE_VERSION);
}

static bool portable_code_calls(const CodeDraft *draft, const char *function) {
  const PtxItem *item = map_get(&draft->source.program.externals, joined_hash(function));
  return item && item->is_needed[PORTABLE_VERSION];
}

// Each function has a pointer from each image.
static unsigned translation_bits_for(const CodeDraft *draft) {
  size_t pointers = 0;
  for (const JoinedImage *image = draft->request->image; image; image = image->base)
    pointers += draft->source.program.pointed_to.count;
  return bits_for_translations(pointers);
}

static size_t bank_slots_for(const CodeDraft *draft) {
  enum { MOST_BANK_SLOTS = 512, LEFT_FOR_PADDING = 1024 };
  size_t taken = LEFT_FOR_PADDING;
  EACH_SOURCE(module, &draft->source)
    EACH_VARIABLE(variable, module->module)
      if (variable->flags & VARIABLE_IS_CONSTANT &&
          !map_get(draft->request->foreign_variables, joined_hash(variable->name)))
        taken += variable->size;
  return taken + 8 * MOST_BANK_SLOTS < CONSTANT_BANK_SIZE ? MOST_BANK_SLOTS : 0;
}

// The driver need not compile a kernel whose optimized version runs in its place. A module that several files
// hold may serve one that has no such version.
static void leave_out_replaced_kernels(CodeDraft *draft) {
  EACH_SOURCE(module, &draft->source) {
    const JoinedModule *own = map_get(draft->request->own_modules, (uintptr_t)module->module);
    if (!module->ptx || own != module->module || !own->file->uses_optimized) continue;
    EACH_POINTER(PtxItem, item, module->ptx->items)
      item->is_replaced = item->kind == PTX_KERNEL && has_optimized_kernel(own->file, span_hash(item->name));
  }
}

static void find_needed_code(CodeDraft *draft) {
  ImageSource *source = &draft->source;
  leave_out_replaced_kernels(draft);
  EACH_SOURCE(module, source) {
    if (is_own_module(draft, module)) require_source(source, module);
    require_own_variables(draft, module);
    if (draft->request->exchanges_pointers && !module->ptx && module->module->flags & MODULE_USES_POINTERS &&
        !is_device_runtime_module(module->module))
      note_obstacle(draft, POINTERS_WITHOUT_PTX, module->module, span_of_text(""));
  }
  require_opaque_modules(source);
  bool translates = draft->request->exchanges_pointers && source->program.needs_indirect_calls;
  if (translates) require_functions_of_base(draft);
  require_opaque_modules(source);
  require_portable_versions(draft);
  if (source->constant)
    note_obstacle(draft, CONSTANT_WITHOUT_PTX, source->culprit, span_of_text(source->constant->name));
  draft->needs.translation_bits = draft->writer.translation_bits =
      translates ? translation_bits_for(draft) : 0;
  draft->writer.bank_slot_count = bank_slots_for(draft);
}

// Pointers to functions

static size_t number_of_function(const CodeDraft *draft, const PtxItem *function) {
  void **place = map_get(&draft->function_numbers, (uintptr_t)function);
  return (size_t)(place - draft->source.program.pointed_to.items);
}

static void number_functions(CodeDraft *draft) {
  const PointerList *functions = &draft->source.program.pointed_to;
  draft->needs.function_count = (uint32_t)functions->count;
  for (size_t i = 0; i < functions->count; i++) {
    const PtxItem *function = functions->items[i];
    map_put(&draft->function_numbers, (uintptr_t)function, (void *)&functions->items[i]);
    add_need(draft,
             (Need){.kind = NEED_FUNCTION,
                    .is_local = function->linkage == PTX_LOCAL,
                    .number = i,
                    .offset = function->module->number},
             function->name);
  }
}

static void find_pointers_in_list(CodeDraft *draft, const PtxItem *list, bool *is_found) {
  uint64_t size = size_of_pointer_list(list);
  for (PtxValue value = {0}; next_ptx_value(list, &value);) {
    if (!value.pointee || !value.pointee->is_pointed_to || value.is_later_byte) continue;
    size_t number = number_of_function(draft, value.pointee);
    if (!is_found[number])
      add_need(draft,
               (Need){.kind = NEED_EARLIER_POINTER, .number = number, .offset = value.offset, .size = size},
               list->name);
    is_found[number] = true;
  }
}

// A bound image tells the host its pointers itself. Those of the first image are in its variables.
static void find_pointers_of_first_image(CodeDraft *draft) {
  const JoinedImage *first = first_base_of(draft->request->image);
  if (!draft->needs.translation_bits || first->is_bound) return;
  bool *is_found = carried_allocate(draft->needs.function_count, sizeof *is_found);
  for (int pass = 0; pass < 2; pass++)
    EACH_SOURCE(module, &draft->source) {
      if (!module->ptx || !image_holds(first, module->module)) continue;
      EACH_POINTER(const PtxItem, item, module->ptx->items) {
        if (!pass && is_list_of_pointers(item)) find_pointers_in_list(draft, item, is_found);
        EACH_POINTER(const PtxItem, used, item->mentions)
          if (pass && used->is_pointed_to && !is_found[number_of_function(draft, used)])
            note_obstacle(draft, POINTER_IS_NOT_LISTED, module->module, used->name);
      }
    }
  carried_free(is_found);
}

static bool lists_own_pointers(const CodeDraft *draft, const PtxModule *module) {
  EACH_POINTER(const PtxItem, item, module->items)
    if (item->is_pointed_to && (draft->request->offers_pointers || draft->needs.translation_bits))
      return true;
  return false;
}

static void write_own_pointers(CodeDraft *draft, const PtxModule *module, GrowingText *out) {
  size_t version_count = draft->writer.has_portable_versions ? VERSION_COUNT : 1, count = 0, offset = 0;
  EACH_POINTER(const PtxItem, item, module->items) count += item->is_pointed_to * version_count;
  GrowingText name = {0};
  append_format(&name, "cudasep_pointers$%zu", module->number);
  append_format(out, ".visible .global .align 8 .u64 %s[%zu] = {", name.data, count);
  EACH_POINTER(const PtxItem, item, module->items)
    for (PtxVersion version = NEAR_VERSION; item->is_pointed_to && version < version_count;
         version++, offset += 8) {
      append_format(out, "%s", offset ? ", " : "");
      write_ptx_name(item, version, out);
      add_need(draft,
               (Need){.kind = NEED_NEAR_POINTER + version,
                      .number = number_of_function(draft, item),
                      .offset = offset,
                      .size = 8 * count},
               span_of_text(name.data));
    }
  append_format(out, "};\n");
  carried_free(name.data);
}

// Writing

static void add_written_module(CodeDraft *draft, PtxEntry entry, PtxVersion version, GrowingText *text) {
  GrowingText options = {0};
  if (version == PORTABLE_VERSION) {
    // The assembler would put some literals into a bank that belongs to the kernel.
    append_format(&options, "--compile-only --disable-optimizer-constants -maxrregcount=%u%s",
                  draft->register_limit < FEWEST_REGISTERS ? FEWEST_REGISTERS : draft->register_limit,
                  span_has((Span){entry.options, entry.options + entry.options_size}, "fmad false")
                      ? " --fmad false"
                      : "");
    entry = with_assembler_options(entry, options.data);
  }
  void *fatbin = fatbin_of_ptx(&entry, text);
  append_pointer(&draft->code.fatbins, fatbin);
  append_pointer(&draft->code.written, fatbin);
  carried_free(options.data);
  carried_free(text->data);
}

static void add_module_code(CodeDraft *draft, const ModuleSource *module) {
  const PtxModule *ptx = module->ptx;
  bool stays = ptx ? is_own_module(draft, module) && !must_be_rewritten(&draft->writer, ptx) &&
                         !lists_own_pointers(draft, ptx)
                   : module->is_linked;
  if (stays) append_pointer(&draft->code.fatbins, module->module->fatbin);
  for (PtxVersion version = stays ? PORTABLE_VERSION : NEAR_VERSION; ptx && version < VERSION_COUNT;
       version++) {
    if (!ptx->is_needed[version]) continue;
    GrowingText text = {0};
    write_ptx_module(&draft->writer, ptx, version, &text);
    if (version == NEAR_VERSION && lists_own_pointers(draft, ptx)) write_own_pointers(draft, ptx, &text);
    add_written_module(draft, module->entry, version, &text);
  }
}

static void add_variable_need(CodeDraft *draft, Need need, const PtxItem *item, PtxVersion version) {
  const JoinedVariable *variable = map_get(&draft->source.variables, span_hash(item->name));
  GrowingText name = {0};
  write_ptx_name(item, version, &name);
  need.is_constant = item->kind == PTX_CONSTANT && version == NEAR_VERSION;
  need.size = variable ? variable->size : need.offset + 8;
  add_need(draft, need, span_of_text(name.data));
  carried_free(name.data);
}

static void add_tables(CodeDraft *draft) {
  PtxWriter *writer = &draft->writer;
  Needs *needs = &draft->needs;
  for (size_t i = 0; i < writer->slots.count; i++)
    add_variable_need(draft, (Need){.kind = NEED_SLOT, .number = i + 1}, writer->slots.items[i],
                      NEAR_VERSION);
  EACH_POINTER(PtxPatch, patch, writer->patches) {
    add_variable_need(
        draft,
        (Need){.kind = NEED_PATCH, .number = patch->slot, .offset = patch->offset, .addend = patch->addend},
        patch->variable, patch->version);
    carried_free(patch);
  }
  EACH_POINTER(const JoinedVariable, variable, draft->source.pinned)
    add_need(draft, (Need){.kind = NEED_PIN, .size = variable->size}, span_of_text(variable->name));
  if (!draft->code.written.count) return;
  needs->slot_count = (uint32_t)writer->slots.count + 1;
  needs->bank_slot_count =
      needs->slot_count < writer->bank_slot_count ? needs->slot_count : (uint32_t)writer->bank_slot_count;
  needs->needs_output = writer->has_refusal || portable_code_calls(draft, "vprintf") ||
                        portable_code_calls(draft, "__assertfail");
  needs->needs_heap = portable_code_calls(draft, "malloc");
  const PtxModule *model = draft->source.program.modules.items[0];
  GrowingText text = {0};
  write_support_module(&draft->source.program, model, needs,
                       writer->has_refusal ? draft->request->refusal : NULL, &text);
  add_written_module(draft, draft->source.modules[model->number].entry, PORTABLE_VERSION, &text);
}

BoundCode write_bound_code(const BoundCodeRequest *request) {
  CodeDraft draft = {.request = request, .needs.architecture = request->architecture};
  draft.source = read_image_source(request->image->modules, request->image->module_count,
                                   request->architecture, request->foreign_variables);
  append_bytes(&draft.code.needs, &draft.needs, sizeof draft.needs);
  find_needed_code(&draft);
  number_functions(&draft);
  find_pointers_of_first_image(&draft);
  if (!draft.code.obstacle) {
    EACH_SOURCE(module, &draft.source) add_module_code(&draft, module);
    add_tables(&draft);
  }
  draft.needs.size = draft.code.needs.size;
  memcpy(draft.code.needs.data, &draft.needs, sizeof draft.needs);
  carried_free((void *)draft.writer.slots.items);
  carried_free((void *)draft.writer.patches.items);
  map_clear(&draft.function_numbers);
  free_image_source(&draft.source);
  return draft.code;
}

void free_bound_code(BoundCode *code) {
  EACH_POINTER(void, fatbin, code->written) carried_free(fatbin);
  carried_free((void *)code->written.items);
  carried_free((void *)code->fatbins.items);
  carried_free(code->needs.data);
  carried_free(code->subject.data);
}
