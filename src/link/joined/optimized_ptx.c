#include "link/joined/optimized_ptx.h"

#include "device/names.h"
#include "format/demangle.h"
#include "link/joined/borrowing.h"
#include "link/joined/optimized_text.h"
#include "link/joined/spans.h"
#include "runtime/ptx/entry.h"

static const char *name_of(const PtxItem *item) { return text_of_span(item->name); }

PtxProgram ptx_program_of(Modules modules, unsigned architecture) {
  PtxProgram program = {0};
  for (size_t i = 0; i < modules.count; i++) {
    const char *text = ptx_in_fatbin(modules.items[i]->fatbin.data, architecture).text;
    if (text) add_ptx_module(&program, text, i);
  }
  resolve_ptx_names(&program);
  return program;
}

// An inline function counts as another module's if the linker would take it from there.
static bool calls_other_module(const PtxItem *code, Map *visited) {
  if (map_get(visited, (uintptr_t)code)) return false;
  map_put(visited, (uintptr_t)code, (void *)code);
  EACH_POINTER(const PtxItem, callee, code->calls)
    if (callee->is_definition && (callee->module != code->module || calls_other_module(callee, visited)))
      return true;
  return false;
}

Strings kernels_with_outside_calls(const PtxProgram *ordinary, size_t own_count) {
  Strings kernels = {0};
  EACH_ITEM(item, ordinary)
    if (item->kind == PTX_KERNEL && item->is_definition && item->module->number < own_count &&
        calls_other_module(item, &(Map){0}))
      PUSH(kernels, name_of(item));
  return unique(kernels);
}

// What each kernel needs

typedef struct {
  Table ordinary;              // a name -> its definition there; a blank item if two static ones have it
  bool functions_share_memory; // an ordinary function uses __shared__ memory, or could name some
} Ordinary;

static bool uses_shared_memory(const PtxItem *code) {
  EACH_POINTER(const PtxItem, used, code->mentions)
    if (used->kind == PTX_SHARED && used->is_definition) return true;
  return code->declares_shared_memory;
}

static Ordinary index_ordinary(const PtxProgram *program) {
  Ordinary index = {0};
  EACH_ITEM(item, program) {
    if (item->kind >= PTX_DIRECTIVE || !item->is_definition || item->meaning != item) continue;
    const PtxItem **known = TABLE_ITEM(&index.ordinary, name_of(item), const PtxItem *);
    static const PtxItem ambiguous = {0};
    *known = *known ? &ambiguous : item;
    index.functions_share_memory |= (item->kind == PTX_FUNCTION && uses_shared_memory(item)) ||
                                    (item->kind == PTX_SHARED && item->linkage != PTX_LOCAL);
  }
  return index;
}

static const PtxItem *ordinary_twin(const Ordinary *index, const PtxItem *item) {
  const PtxItem *const *twin = table_get(&index->ordinary, name_of(item));
  return twin && (*twin)->is_definition ? *twin : NULL;
}

// The optimizer may split a static variable, or narrow it. It may also raise an alignment, and rely on that.
static bool have_same_head(const PtxItem *a, const PtxItem *b) {
  for (Span rest = a->head, other = b->head;;) {
    Span token = take_token(&rest), twin = take_token(&other);
    if (span_size(token) != span_size(twin) || memcmp(token.at, twin.at, span_size(token)) != 0) return false;
    if (!span_size(token)) return true;
  }
}

// The items that one kernel reaches.
typedef struct {
  const Ordinary *index;
  PointerList items;
  Map seen;
  const char *obstacle;
  bool leaves_module, uses_shared_memory;
} Reach;

static void reach_item(Reach *reach, PtxItem *item) {
  if (map_get(&reach->seen, (uintptr_t)item)) return;
  map_put(&reach->seen, (uintptr_t)item, item);
  append_pointer(&reach->items, item);
  const PtxItem *twin = is_borrowed(item) ? ordinary_twin(reach->index, item) : NULL;
  if (is_borrowed(item) &&
      (!twin || (is_ptx_variable(item) ? !have_same_head(item, twin) : twin->linkage == PTX_LOCAL)))
    reach->obstacle = format("it could not share %s with the ordinary code", demangle(name_of(item)));
  reach->leaves_module |=
      item->calls_indirectly || item->is_pointed_to ||
      (item->kind == PTX_FUNCTION && !item->is_definition && !is_supplied_by_toolkit(name_of(item)));
  if (is_borrowed(item)) return;
  reach->uses_shared_memory |= uses_shared_memory(item);
  EACH_POINTER(PtxItem, callee, item->calls) reach_item(reach, callee);
  EACH_POINTER(PtxItem, used, item->mentions) {
    if (used->kind == PTX_KERNEL)
      reach->obstacle = "it launches a kernel";
    else
      reach_item(reach, used);
  }
}

static bool is_self_contained(const PtxItem *kernel, const Reach *reach) {
  EACH_POINTER(const PtxItem, item, reach->items)
    if (item != kernel && (item->kind == PTX_SHARED ? item->is_definition : item->declares_shared_memory))
      return false;
  return true;
}

// Marks what the kernel needs, unless it must stay ordinary. Returns why, or NULL.
static const char *take_kernel(const Ordinary *index, PtxItem *kernel, Map *self_contained) {
  if (!kernel || !kernel->is_definition) return "the optimizer has left it out";
  Reach reach = {.index = index};
  reach_item(&reach, kernel);
  if (reach.leaves_module && reach.uses_shared_memory && index->functions_share_memory)
    reach.obstacle = "it may share __shared__ memory with a function that is not inlined";
  if (reach.obstacle) return reach.obstacle;
  EACH_POINTER(PtxItem, item, reach.items) item->is_needed[NEAR_VERSION] = true;
  if (is_self_contained(kernel, &reach)) map_put(self_contained, (uintptr_t)kernel, kernel);
  return NULL;
}

// A function that only a vtable points to can be copied, since the vtable itself is borrowed.
static void mark_functions_behind_pointers(PtxProgram *program) {
  EACH_ITEM(item, program)
    EACH_POINTER(PtxItem, used, item->mentions)
      if (used->kind == PTX_FUNCTION && !(is_ptx_variable(item) && is_borrowed(item)))
        used->is_pointed_to = true;
}

// In a partial link the optimizer keeps every external symbol. Had it not, it would have taken the code that
// it saw for all that there is, and made a constant of a variable that other code writes.
static bool has_kept_linkage(const Ordinary *index, const PtxProgram *program) {
  EACH_ITEM(item, program) {
    const PtxItem *twin =
        item->kind < PTX_DIRECTIVE && item->is_definition ? ordinary_twin(index, item) : NULL;
    if (twin && is_ptx_variable(item) && twin->linkage != PTX_LOCAL && item->linkage == PTX_LOCAL)
      return false;
  }
  return true;
}

const char *ptx_of_optimized_kernels(const PtxProgram *ordinary, const char *optimized, Strings *kernels) {
  Ordinary index = index_ordinary(ordinary);
  PtxProgram program = {0};
  const PtxModule *module = add_ptx_module(&program, optimized, 0);
  resolve_ptx_names(&program);
  mark_functions_behind_pointers(&program);
  bool is_sound = has_kept_linkage(&index, &program);
  Strings taken = {0};
  Map self_contained = {0};
  EACH(kernel, *kernels) {
    const char *obstacle =
        is_sound ? take_kernel(&index, map_get(&module->names, joined_hash(kernel)), &self_contained)
                 : "this toolkit's optimizer takes a partial link for a whole program";
    if (obstacle)
      explain("inlining nothing into %s: %s", readable_device_name(kernel), obstacle);
    else
      PUSH(taken, kernel);
  }
  *kernels = taken;
  return text_of_needed_items(module, &self_contained);
}
