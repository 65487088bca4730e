#include "audit/code/twin_kernels.h"

#include "base/file.h"
#include "device/identity.h"
#include "device/names.h"

enum { MOST_FORMS = 24, READING_LIMIT = 256 << 20 };

// One architecture's code for a function, with or without -G.
typedef struct {
  unsigned target; // from target_of(); 0 for an unused Form
  Digest identity;
} Form;

typedef struct {
  const DeviceGraph *graph;
  Form *forms; // the other file's code: MOST_FORMS places for each node
  Likeness *likeness;
} Comparison;

typedef void Visit(Comparison *comparison, size_t node, Form form);

static void remember(Comparison *comparison, size_t node, Form form) {
  Form *known = &comparison->forms[node * MOST_FORMS];
  size_t i = 0;
  while (i < MOST_FORMS - 1 && known[i].target &&
         (known[i].target != form.target || !same_digest(known[i].identity, form.identity)))
    i++;
  known[i] = form;
}

static void compare(Comparison *comparison, size_t node, Form form) {
  const Form *known = &comparison->forms[node * MOST_FORMS];
  Likeness found = CODE_NOT_COMPARED;
  for (size_t i = 0; i < MOST_FORMS && found != CODE_SAME; i++)
    if (known[i].target == form.target)
      found = same_digest(known[i].identity, form.identity) ? CODE_SAME : CODE_DIFFERS;
  if (found > comparison->likeness[node]) comparison->likeness[node] = found;
}

// Code is comparable only if it is for one architecture, and alike in -dc and -G.
static unsigned target_of(const Unit *unit, const Code *code) {
  return code->arch.number << 2 | (unit->kind == UNIT_MODULE ? 2U : 0U) | code->debug;
}

static void visit_cubin(Comparison *comparison, const Unit *unit, const Code *code, Visit *visit) {
  Cubin cubin = open_cubin(unit->file, code);
  unsigned target = target_of(unit, code);
  const Digest *identities = section_identities(cubin, unit->id);
  EACH_REF(section, cubin.elf->sections) {
    const char *name = after(section->name, ".text.");
    const DeviceNode *node = name ? node_named(comparison->graph, name) : NULL;
    if (node) visit(comparison, node->number, (Form){target, identities[section_index(cubin.elf, section)]});
  }
  close_cubin(cubin);
}

static bool is_compared(const Unit *unit, const Code *code) {
  return unit->kind != UNIT_IMAGE && is_readable_cubin(code) && code->size <= UNPACKING_LIMIT &&
         !is_device_runtime(unit->id);
}

static void visit_units(Comparison *comparison, Units units, Visit *visit) {
  uint64_t total = 0;
  EACH_REF(unit, units)
    EACH_REF(code, unit->codes) {
      if (!is_compared(unit, code)) continue;
      total += code->size;
      if (total > READING_LIMIT) continue;
      visit_cubin(comparison, unit, code, visit);
      forget_pages(code->stored);
    }
}

Likeness *compare_code(const DeviceGraph *graph, Units units, Units others) {
  Comparison comparison = {graph, allocate(graph->nodes.count * MOST_FORMS, sizeof(Form)),
                           allocate(graph->nodes.count, sizeof(Likeness))};
  visit_units(&comparison, others, remember);
  visit_units(&comparison, units, compare);
  return comparison.likeness;
}
