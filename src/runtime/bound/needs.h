// What the host must do for the code of a bound image in each context: store addresses in its tables and
// variables. The list is plain bytes, so that the cache can keep it beside the linked code.
#pragma once
#include "runtime/growing.h"

// Kernels of a bound image that the host uses. See write_support_module() for each.
#define STACK_PROBE_NAME "cudasep_measure_stack"
#define OUTPUT_STARTER_NAME "cudasep_start_output"
#define HEAP_STARTER_NAME "cudasep_start_heap"

typedef enum {
  NEED_SLOT,     // slot `number` holds the variable's address
  NEED_PATCH,    // at `offset`, the variable holds what slot `number` does, plus `addend`
  NEED_PIN,      // machine code names the foreign variable, so its address is fixed when the image is loaded
  NEED_FUNCTION, // a function that pointers may lead to. It has `number`, and is defined by module `offset`
  // At `offset`, the variable holds a pointer to function `number`:
  NEED_EARLIER_POINTER, // that of the first image, which has the variable too
  NEED_NEAR_POINTER,
  NEED_PORTABLE_POINTER,
} NeedKind;

typedef struct {
  uint32_t kind, is_constant, is_local, name_size;
  uint64_t number, offset, size; // the last is the variable's
  int64_t addend;
} Need; // the name of the variable or function follows

typedef struct {
  uint64_t size; // in bytes, with the list that follows
  uint32_t architecture;
  uint32_t slot_count, bank_slot_count; // with slot 0; 0 if the image has no tables
  uint32_t function_count, translation_bits;
  uint32_t callers_stack; // of the earlier kernels that may call its portable functions
  uint32_t has_portable_versions, needs_output, needs_heap, unused;
} Needs;

static inline const char *name_of_need(const Need *need) { return (const char *)(need + 1); }
static inline const Need *need_after(const Need *need) {
  return (const Need *)(name_of_need(need) + need->name_size);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a name
#define EACH_NEED(need, needs)                                                                               \
  for (const Need *need = (const Need *)((needs) + 1);                                                       \
       (const char *)need < (const char *)(needs) + (needs)->size; need = need_after(need))
// NOLINTEND(bugprone-macro-parentheses)
