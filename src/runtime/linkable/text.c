#include "runtime/linkable/text.h"

#include "runtime/bound/image_source.h"
#include "runtime/bound/support_module.h"
#include "runtime/bound/translations.h"
#include "runtime/joined/cuda_calls.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const LinkableLibrary *library;
  ImageSource source;
  PtxWriter writer;
  bool knows_pointers; // to all functions whose addresses the library takes
  Map written;         // the hashed names of the external items so far
  GrowingText out;
} TextDraft;

char *refuse_text(const char *library, const char *cause, const char *subject, const char *cure) {
  fprintf(stderr, "cudasep: cudasep_ptx() of %s fails: %s%s; %s\n", library, cause, subject, cure);
  return NULL;
}

// Pointers to functions

static void read_pointers(TextDraft *draft, PtxItem *list) {
  GrowingText name = {0};
  append_span(&name, list->name); // it is kept, since the runtime knows the variable by it
  JoinedVariable variable = {.size = size_of_pointer_list(list), .name = name.data};
  void *address = draft->library->locate(draft->library->context, &variable);
  char *contents = carried_allocate(variable.size, 1);
  if (address && copy_from_device(contents, address, variable.size)) {
    list->is_foreign = true;
    list->address = (uintptr_t)address;
    for (PtxValue value = {0}; next_ptx_value(list, &value);)
      if (value.pointee && value.pointee->kind == PTX_FUNCTION && !value.is_later_byte)
        memcpy(&value.pointee->address, contents + value.offset, sizeof(uint64_t));
  }
  carried_free(contents);
}

static bool names_function(const PtxItem *item) {
  EACH_POINTER(const PtxItem, used, item->mentions)
    if (used->kind == PTX_FUNCTION && used->is_definition) return true;
  return false;
}

static bool learn_pointers(TextDraft *draft) {
  EACH_SOURCE(module, &draft->source)
    if (!module->ptx && module->module->flags & MODULE_USES_POINTERS &&
        !is_device_runtime_module(module->module))
      return false;
  EACH_ITEM(item, &draft->source.program)
    if (draft->library->lists_pointers && item->meaning == item && is_list_of_pointers(item) &&
        names_function(item))
      read_pointers(draft, item);
  EACH_ITEM(item, &draft->source.program)
    EACH_POINTER(const PtxItem, used, item->mentions)
      if (used->kind == PTX_FUNCTION && used->is_definition && !used->address) return false;
  return true;
}

// What is needed

static bool is_pointer_of_unknown_meaning(const TextDraft *draft, const PtxItem *used) {
  return !draft->knows_pointers && !used->is_foreign &&
         (used->kind == PTX_FUNCTION || (used->kind != PTX_KERNEL && names_function(used)));
}

// The text has no kernels, and cannot use a variable that the library has yet to be given.
static bool must_be_refused(const TextDraft *draft, const PtxItem *function) {
  EACH_POINTER(const PtxItem, used, function->mentions) {
    bool is_missing = !used->is_definition && is_ptx_variable(used);
    if (used->kind == PTX_KERNEL || is_missing || is_pointer_of_unknown_meaning(draft, used)) return true;
  }
  return function->calls_indirectly && !draft->knows_pointers;
}

static void label_items(TextDraft *draft) {
  EACH_ITEM(item, &draft->source.program) {
    const JoinedVariable *variable =
        item->has_one_copy ? map_get(&draft->source.variables, span_hash(item->name)) : NULL;
    item->is_foreign |= variable && variable->flags & VARIABLE_IS_STATE;
    item->has_one_copy = false;
    item->module->is_merged = true;
  }
  EACH_ITEM(item, &draft->source.program)
    item->is_refused = item->kind == PTX_FUNCTION && must_be_refused(draft, item);
}

static void require_functions(TextDraft *draft) {
  PtxProgram *program = &draft->source.program;
  EACH_ITEM(item, &draft->source.program) {
    const JoinedModule *module = draft->source.modules[item->module->number].module;
    if (item->kind == PTX_FUNCTION && item->linkage != PTX_LOCAL && item->meaning->is_definition &&
        map_get(draft->library->own_modules, (uintptr_t)module))
      require_item(program, item->meaning, PORTABLE_VERSION);
  }
  EACH_ITEM(item, &draft->source.program)
    if (program->needs_indirect_calls && item->kind == PTX_FUNCTION && item->address)
      require_item(program, item, PORTABLE_VERSION);
}

static const JoinedModule *module_without_ptx(const TextDraft *draft) {
  EACH_SOURCE(module, &draft->source) {
    if (module->ptx || is_device_runtime_module(module->module)) continue;
    if (map_get(draft->library->own_modules, (uintptr_t)module->module)) return module->module;
    EACH_ITEM(item, &draft->source.program)
      if (item->is_needed[PORTABLE_VERSION] && !item->is_definition &&
          defines_name(module->module, span_hash(item->name)))
        return module->module;
  }
  return NULL;
}

// Returns a variable that has no address, or NULL.
static const JoinedVariable *locate_variables(TextDraft *draft) {
  EACH_ITEM(item, &draft->source.program) {
    if (!item->is_needed[PORTABLE_VERSION] || !item->is_foreign || item->address) continue;
    const JoinedVariable *variable = map_get(&draft->source.variables, span_hash(item->name));
    item->address = (uintptr_t)draft->library->locate(draft->library->context, variable);
    if (!item->address) return variable;
  }
  return NULL;
}

// Writing

static void write_newest_header(TextDraft *draft) {
  const ModuleSource *newest = NULL;
  uint32_t version = 0;
  EACH_SOURCE(module, &draft->source) {
    if (!module->ptx) continue;
    if (!newest || module->entry.architecture > newest->entry.architecture ||
        (module->entry.architecture == newest->entry.architecture &&
         module->entry.flags > newest->entry.flags))
      newest = module;
    if (module->entry.version > version) version = module->entry.version;
  }
  Span rest = newest ? newest->ptx->header : (Span){0};
  while (rest.at < rest.end && !span_is(take_token(&rest), ".target")) {
  }
  Span target = take_token(&rest);
  append_format(&draft->out, ".version %u.%u\n.target %.*s\n.address_size 64\n", version >> 16,
                version & 0xffff, (int)span_size(target), target.at);
}

// Each module has its own item for an external __shared__ array, and the text needs one.
static bool is_first_of_its_name(TextDraft *draft, const PtxItem *item) {
  if (item->linkage == PTX_LOCAL) return true;
  if (map_get(&draft->written, span_hash(item->name))) return false;
  map_put(&draft->written, span_hash(item->name), (void *)item);
  return true;
}

// An initializer may name another variable, which must come first.
static void write_variable(TextDraft *draft, PtxItem *variable) {
  if (variable->slot || is_addressed(variable, PORTABLE_VERSION)) return;
  variable->slot = 1;
  EACH_POINTER(PtxItem, used, variable->mentions)
    if (used->kind > PTX_FUNCTION) write_variable(draft, used);
  if (!is_first_of_its_name(draft, variable)) return;
  const PtxItem *definition = variable->linkage == PTX_LOCAL
                                  ? variable
                                  : map_get(&draft->source.program.externals, span_hash(variable->name));
  write_merged_item(&draft->writer, definition, false, &draft->out);
}

static void write_translations(TextDraft *draft) {
  PointerList sources = {0};
  EACH_ITEM(item, &draft->source.program) {
    if (item->kind != PTX_FUNCTION || !item->address) continue;
    PointerSource *source = carried_allocate(1, sizeof *source + VERSION_COUNT * sizeof(uint64_t));
    uint64_t *versions = (uint64_t *)(source + 1);
    versions[0] = (uintptr_t)item;
    *source = (PointerSource){item->address, versions};
    append_pointer(&sources, source);
  }
  unsigned bits = draft->writer.translation_bits = bits_for_translations(sources.count);
  TranslationTable table = lay_out_translations(&sources, bits);
  draft->writer.factor = table.factor;
  append_format(&draft->out, ".global .align 16 .u64 " TRANSLATIONS_NAME "[%zu] = {", (size_t)2 << bits);
  for (size_t i = 0; i < (size_t)1 << bits; i++) {
    const PtxItem *function =
        (const PtxItem *)(uintptr_t)table.entries[i].to; // NOLINT(performance-no-int-to-ptr)
    append_format(&draft->out, "%s0x%" PRIx64 ", %s", i ? ", " : "", table.entries[i].from,
                  function ? "" : "0");
    if (function) write_ptx_name(function, PORTABLE_VERSION, &draft->out);
  }
  append_format(&draft->out, "};\n");
  EACH_POINTER(void, source, sources) carried_free(source);
  carried_free((void *)sources.items);
  carried_free(table.entries);
}

static void write_refusal_if_needed(TextDraft *draft) {
  bool is_needed = false;
  EACH_ITEM(item, &draft->source.program) is_needed |= item->is_needed[PORTABLE_VERSION] && item->is_refused;
  if (!is_needed) return;
  GrowingText text = {0};
  append_format(
      &text,
      "cudasep: a kernel has called a function from cudasep_ptx() of %s that launches kernels, lacks a "
      "variable, or uses a function pointer that the library does not list; for pointers, make the "
      "library a joined one, and open it together with those that it needs",
      draft->library->name);
  const PtxItem *declared = map_get(&draft->source.program.externals, joined_hash("__assertfail"));
  write_refusal(text.data, !declared || !declared->is_needed[PORTABLE_VERSION], &draft->out);
  carried_free(text.data);
}

static void write_text(TextDraft *draft) {
  write_newest_header(draft);
  EACH_ITEM(item, &draft->source.program)
    if (item->is_needed[PORTABLE_VERSION] && item->kind == PTX_FUNCTION)
      write_merged_item(&draft->writer, item, true, &draft->out);
  EACH_ITEM(item, &draft->source.program)
    if (item->is_needed[PORTABLE_VERSION] && item->kind > PTX_FUNCTION) write_variable(draft, item);
  if (draft->source.program.needs_indirect_calls) write_translations(draft);
  write_refusal_if_needed(draft);
  EACH_ITEM(item, &draft->source.program)
    if (item->is_needed[PORTABLE_VERSION] && item->kind == PTX_FUNCTION && item->is_definition)
      write_merged_item(&draft->writer, item, false, &draft->out);
}

char *write_linkable_text(const LinkableLibrary *library) {
  const Map none = {0};
  TextDraft draft = {.library = library};
  draft.source = read_image_source(library->modules, library->module_count, current_architecture(), &none);
  draft.knows_pointers = learn_pointers(&draft);
  label_items(&draft);
  require_functions(&draft);
  const JoinedModule *unreadable = module_without_ptx(&draft);
  const JoinedVariable *lost = unreadable ? NULL : locate_variables(&draft);
  if (unreadable)
    refuse_text(library->name, "there is no PTX for this GPU in ", unreadable->source,
                "compile it with PTX (-gencode arch=compute_NN,code=compute_NN)");
  else if (lost)
    refuse_text(
        library->name, "the CUDA runtime gives no address for the variable ", lost->name,
        "see that the library's own kernels run on this GPU, which `cudasep check --gpu native` tells");
  else
    write_text(&draft);
  map_clear(&draft.written);
  free_image_source(&draft.source);
  return draft.out.data;
}
