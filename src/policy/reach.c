#include "policy/reach.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/constructors.h"
#include "device/names.h"
#include "policy/statics.h"
#include <string.h>

typedef struct Node {
  uint32_t first_user;  // index of an Edge; 0 for none
  const char *cause;    // set once the node is known to reach the device
  const Symbol *symbol; // a global symbol's first definition
  const Object *object; // where that is
  bool hidden, shadow, private_data, registers_variable;
} Node;

typedef struct {
  Node *user;    // refers to the node whose list this edge is in
  uint32_t next; // the next edge of that list
} Edge;

typedef struct {
  const Object *object;
  Node *sections;                   // by section index
  Node **targets;                   // by symbol index: what a relocation against that symbol refers to
  VECTOR(Relocations) guarded_code; // the relocations of sections that name an inline function's static
} Unit;

typedef struct {
  Table globals; // name -> Node
  VECTOR(Edge) edges;
  VECTOR(Unit) units;
  VECTOR(Node *) reached;      // in the order found
  VECTOR(Node *) initializers; // what static initializers start in, registration aside
} Graph;

static const Section *section_of(const Object *object, const Symbol *symbol) {
  return &object->elf->sections.items[symbol->section];
}

static bool is_code(const Section *section) { return section->header.sh_flags & SHF_EXECINSTR; }

static bool is_writable(const Section *section) {
  return section->header.sh_flags & SHF_WRITE && !starts_with(section->name, ".data.rel.ro");
}

static bool is_comdat(const Section *section) { return section->header.sh_flags & SHF_GROUP; }

// These resolve to one definition for the whole process, whichever library refers to them.
static bool stays_shared(const Object *object, const Symbol *symbol) {
  const Section *section = section_of(object, symbol);
  bool is_hook = symbol->bind == STB_WEAK && is_code(section) && !is_comdat(section) &&
                 symbol->visibility == STV_DEFAULT;
  return is_hook || is_allocator(symbol->name) || is_type_information(symbol->name) ||
         is_registration_symbol(symbol->name);
}

static void mark(Graph *graph, Node *node, const char *cause) {
  if (node->cause) return;
  node->cause = cause;
  PUSH(graph->reached, node);
}

static void add_edge(Graph *graph, Node *user, Node *target) {
  if (user == target || (target->first_user && graph->edges.items[target->first_user].user == user)) return;
  PUSH(graph->edges, (Edge){user, target->first_user});
  target->first_user = (uint32_t)graph->edges.count - 1;
}

static Node *global_node(Graph *graph, const char *name) {
  void **place = table_place(&graph->globals, name);
  if (!*place) {
    Node *node = *place = NEW(Node);
    if (is_runtime_call(name) && !is_registration_symbol(name)) mark(graph, node, name);
    node->registers_variable = node->cause && is_variable_registrar(name);
  }
  return *place;
}

static void add_symbols(Graph *graph, Unit *unit) {
  const Object *object = unit->object;
  for (size_t i = 0; i < object->symbols.count; i++) {
    const Symbol *symbol = &object->symbols.items[i];
    Node *section = &unit->sections[symbol->section];
    Node *node = unit->targets[i] = symbol->bind == STB_LOCAL ? section : global_node(graph, symbol->name);
    if (node == section) continue;
    node->hidden |=
        symbol->defined && (symbol->visibility == STV_HIDDEN || symbol->visibility == STV_INTERNAL);
    if (!symbol->section || stays_shared(object, symbol)) continue;
    if (!node->symbol) node->symbol = symbol, node->object = object;
    add_edge(graph, node, section);
  }
}

// Nothing else tells a shadow from host data: it is what a call of __cudaRegisterVar is given.
static void find_shadows(Graph *graph, const Unit *unit, Relocations relocations, size_t call) {
  for (size_t i = call; i--;) {
    const Symbol *symbol = &unit->object->symbols.items[relocations.items[i].symbol];
    const Section *section = section_of(unit->object, symbol);
    if (is_code(section) || is_runtime_call(symbol->name)) return;
    Node *node = unit->targets[relocations.items[i].symbol];
    if (!is_writable(section) && (symbol->bind == STB_LOCAL || !symbol->defined)) continue;
    if (symbol->bind == STB_LOCAL && strstr(section->name, "__nv_")) continue; // the callback's own statics
    node->shadow = true;
    mark(graph, node, *symbol->name ? symbol->name : section->name);
  }
}

static void add_relocations(Graph *graph, Unit *unit, size_t index, Relocations relocations) {
  const Object *object = unit->object;
  const Section *section = &object->elf->sections.items[index];
  bool guarded = false;
  for (size_t i = 0; i < relocations.count; i++) {
    uint32_t symbol = relocations.items[i].symbol;
    if (symbol >= object->symbols.count) fail_as_damaged(object->name, "a relocation names no symbol");
    const char *name = object->symbols.items[symbol].name;
    if (section->header.sh_type == SHT_INIT_ARRAY && !is_registration_entry(object, &relocations.items[i]))
      PUSH(graph->initializers, unit->targets[symbol]);
    add_edge(graph, &unit->sections[index], unit->targets[symbol]);
    if (unit->targets[symbol]->registers_variable) find_shadows(graph, unit, relocations, i);
    guarded |= object->symbols.items[symbol].bind != STB_LOCAL && local_static_scope(name);
  }
  if (guarded) PUSH(unit->guarded_code, relocations);
}

static void add_object(Graph *graph, const Object *object) {
  const ElfFile *file = object->elf;
  Unit unit = {.object = object,
               .sections = allocate(file->sections.count, sizeof(Node)),
               .targets = allocate(object->symbols.count, sizeof(Node *))};
  add_symbols(graph, &unit);
  EACH(section, file->sections) {
    size_t target = section->header.sh_info;
    if (section->header.sh_type != SHT_RELA || target >= file->sections.count) continue;
    const Section *user = &file->sections.items[target];
    if (user->header.sh_flags & SHF_ALLOC && !same(user->name, ".eh_frame"))
      add_relocations(graph, &unit, target, read_relocations(file, section));
  }
  PUSH(graph->units, unit);
}

static void mark_private_data(Graph *graph, const Unit *unit) {
  EACH(symbol, unit->object->symbols) {
    const Section *section = section_of(unit->object, symbol);
    if (!is_writable(section) || is_comdat(section) ||
        (symbol->type != STT_OBJECT && symbol->type != STT_TLS))
      continue;
    unit->targets[symbol - unit->object->symbols.items]->private_data = true;
    mark(graph, &unit->sections[symbol->section], symbol->name);
  }
}

static void spread(Graph *graph) {
  for (size_t i = 0; i < graph->reached.count; i++) {
    const Node *node = graph->reached.items[i];
    for (uint32_t edge = node->first_user; edge; edge = graph->edges.items[edge].next)
      mark(graph, graph->edges.items[edge].user, node->cause);
  }
}

// A one-time initializer lies between the calls that take and release its guard.
static void gather_evidence(const Unit *unit, Relocations code, Table *in_initializer, Table *beside_upload) {
  const Symbol *symbols = unit->object->symbols.items;
  const char *latest_guard = NULL, *held_guard = NULL;
  bool reaches = false, names_shadow = false, calls_runtime = false;
  EACH(relocation, code) {
    const char *name = symbols[relocation->symbol].name;
    const Node *target = unit->targets[relocation->symbol];
    if (is_guard(name)) {
      latest_guard = name;
    } else if (same(name, "__cxa_guard_acquire")) {
      held_guard = latest_guard;
      reaches = false;
    } else if (same(name, "__cxa_guard_release")) {
      if (held_guard && reaches) table_add(in_initializer, held_guard, NULL);
      held_guard = NULL;
    } else {
      reaches |= target->cause != NULL;
    }
    names_shadow |= target->shadow;
    calls_runtime |= strstr(name, "cudaMemcpyToSymbol") || strstr(name, "cudaGetSymbolAddress");
  }
  if (names_shadow && calls_runtime)
    EACH(relocation, code) table_add(beside_upload, symbols[relocation->symbol].name, NULL);
}

static void bind(Reach *reach, const Node *node, BoundKind kind) {
  Bound *bound = NEW(Bound);
  *bound = (Bound){kind, node->symbol, node->object, node->cause, !node->hidden};
  table_add(&reach->bound, node->symbol->name, bound);
}

static void bind_statics(Reach *reach, const Graph *graph) {
  Table defined = {0}, in_initializer = {0}, beside_upload = {0};
  StaticEvidence evidence = {&defined, &reach->bound, &in_initializer, &beside_upload, {0}};
  VECTOR(const Node *) statics = {0};
  EACH(entry, graph->globals.entries) {
    const Node *node = entry->value;
    if (node->symbol && local_static_scope(entry->key) && !is_code(section_of(node->object, node->symbol)))
      PUSH(statics, node);
  }
  if (!statics.count) return;
  EACH(entry, graph->globals.entries) {
    const Node *node = entry->value;
    if (node->symbol) table_add(&defined, entry->key, NULL);
    if (node->cause && strstr(entry->key, "EUl")) PUSH(evidence.reaching_lambdas, entry->key);
  }
  EACH(unit, graph->units)
    EACH(code, unit->guarded_code) gather_evidence(unit, *code, &in_initializer, &beside_upload);
  EACH(node, statics)
    if (static_holds_device_state((*node)->symbol, &evidence)) bind(reach, *node, BOUND_STATIC);
}

// The static runtime is large, and hides all of its own symbols.
static bool is_runtime(const Object *object) {
  EACH(symbol, object->symbols)
    if (symbol->defined && same(symbol->name, "__cudaRegisterFatBinary")) return true;
  return false;
}

Reach find_reach(Objects objects, Objects private_objects) {
  Graph graph = {0};
  PUSH(graph.edges, (Edge){0});
  EACH(object, objects)
    if ((*object)->elf && !is_runtime(*object)) add_object(&graph, *object);
  EACH(unit, graph.units)
    EACH(object, private_objects)
      if (*object == unit->object) mark_private_data(&graph, unit);
  spread(&graph);

  Reach reach = {0};
  EACH(node, graph.initializers) reach.initializer_reaches |= (*node)->cause != NULL;
  EACH(entry, graph.globals.entries) {
    const Node *node = entry->value;
    if (!node->cause || !node->symbol) continue;
    const Section *section = section_of(node->object, node->symbol);
    if (node->shadow)
      bind(&reach, node, BOUND_SHADOW);
    else if (is_code(section))
      bind(&reach, node, BOUND_FUNCTION);
    else if (node->private_data)
      bind(&reach, node, BOUND_DATA);
    else if (!is_writable(section) && !local_static_scope(entry->key))
      bind(&reach, node, BOUND_TABLE);
  }
  bind_statics(&reach, &graph);
  return reach;
}
