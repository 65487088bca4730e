#include "link/joined/optimized_text.h"

#include "link/joined/borrowing.h"
#include "link/joined/ptx_hints.h"
#include "runtime/joined/optimized.h"

static bool is_defined_elsewhere(const PtxItem *item) {
  return is_borrowed(item->meaning) || !item->meaning->is_definition;
}

static void write_item(Buffer *text, const PtxItem *item, bool aligns_shared) {
  if (is_defined_elsewhere(item)) PUT_LITERAL(text, ".extern ");
  if (item->kind == PTX_KERNEL) PUT_LITERAL(text, ".weak ");
  if (item->kind == PTX_SHARED && aligns_shared) {
    put_aligned_declaration(text, item->head);
  } else {
    put_span(text, (Span){item->head.at, item->name.end});
    if (item->kind == PTX_KERNEL) PUT_LITERAL(text, OPTIMIZED_SUFFIX);
    put_span(text, (Span){item->name.end, item->head.end});
  }
  bool has_body = item->body.at && !is_borrowed(item->meaning);
  if (has_body && item->kind <= PTX_FUNCTION) put_hinted_body(text, item, aligns_shared);
  if (has_body && item->kind > PTX_FUNCTION) {
    PUT_LITERAL(text, "=");
    put_span(text, item->body);
  }
  if (!has_body || item->kind > PTX_FUNCTION) PUT_LITERAL(text, ";");
  PUT_LITERAL(text, "\n");
}

static bool is_data(const PtxItem *item) { return item->kind > PTX_FUNCTION && item->kind < PTX_DIRECTIVE; }

static int compare_names(const void *a, const void *b) {
  return strcmp(text_of_span((*(const PtxItem *const *)a)->name),
                text_of_span((*(const PtxItem *const *)b)->name));
}

// After those that its initializer names.
static void write_variable(Buffer *text, const PtxItem *variable, bool aligns_shared, Map *written) {
  if (map_get(written, (uintptr_t)variable)) return;
  map_put(written, (uintptr_t)variable, (void *)variable);
  EACH_POINTER(const PtxItem, used, variable->mentions)
    if (is_data(used) && !is_borrowed(variable)) write_variable(text, used, aligns_shared, written);
  write_item(text, variable, aligns_shared);
}

// They are sorted, since the optimizer's threads leave them in another order in each run.
static void write_variables(Buffer *text, const PtxModule *module, bool aligns_shared) {
  VECTOR(const PtxItem *) variables = {0};
  EACH_POINTER(const PtxItem, item, module->items)
    if (is_data(item) && item->meaning == item && item->is_needed[NEAR_VERSION]) PUSH(variables, item);
  SORT(variables, compare_names);
  Map written = {0};
  EACH(variable, variables) write_variable(text, variable, aligns_shared, &written);
}

static bool is_needed_code(const PtxItem *item) {
  return item->kind <= PTX_FUNCTION && item->meaning->is_needed[NEAR_VERSION];
}

// The linker sorts a kernel's own __shared__ variables by alignment, so aligning them adds no padding. But it
// puts those that are declared outside the kernel first, and after one of odd size it would pad.
static bool is_odd_shared_memory(const PtxItem *item) {
  return item->kind == PTX_SHARED ? item->is_definition && !declares_shared_blocks(item->head)
                                  : item->kind == PTX_FUNCTION && item->declares_shared_memory;
}

const char *text_of_needed_items(const PtxModule *module, const Map *self_contained) {
  bool aligns_all = true;
  Buffer text = {0};
  put_span(&text, module->header);
  PUT_LITERAL(&text, "\n");
  EACH_POINTER(const PtxItem, item, module->items) {
    aligns_all &= !(item->is_needed[NEAR_VERSION] && is_odd_shared_memory(item));
    if (is_needed_code(item) && is_defined_elsewhere(item) && item->is_first) write_item(&text, item, false);
  }
  write_variables(&text, module, aligns_all);
  EACH_POINTER(PtxItem, item, module->items) {
    if (is_needed_code(item) && !is_defined_elsewhere(item))
      write_item(&text, item, aligns_all || map_get(self_contained, (uintptr_t)item));
    if (item->kind < PTX_DIRECTIVE || item->calls.count) continue;
    put_span(&text, item->head);
    PUT_LITERAL(&text, "\n");
  }
  put_number(&text, 0, 1);
  return (const char *)text.data;
}
