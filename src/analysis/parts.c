#include "analysis/parts.h"

#include "analysis/copying.h"
#include "device/arch.h"
#include "device/host_references.h"
#include "device/names.h"
#include "format/demangle.h"
#include "stored/manifest.h"

typedef VECTOR(size_t) Numbers;

// Parts are found by union-find. The elements are the modules, then the graph's nodes, and then these two:
// everything that uses function pointers must be in one image, and so must everything that uses the device
// runtime.
enum { POINTERS, DEVICE_RUNTIME, SHARED_TIES };

typedef struct {
  const Image *whole;
  Modules modules; // its modules, then its copies
  DeviceGraph graph;
  Strings *references, all_references; // by module, and each once
  bool all_are_named;                  // it is not known what host code names
  Numbers *needs;                      // by module: the modules that define what it refers to
  bool *roots;                         // the nodes that host code can start from
  bool *ties;                          // the nodes that must exist once, and so tie their users into one part
  bool *copyable;                      // the variables that may have a copy in each part
  size_t *parents;
} Divider;

static size_t set_of(const Divider *divider, size_t element) {
  size_t *parents = divider->parents;
  while (parents[element] != element) {
    parents[element] = parents[parents[element]]; // halves the path for later searches
    element = parents[element];
  }
  return element;
}

// The lower element becomes the root, so a set that has modules is named by its first.
static void unite(const Divider *divider, size_t a, size_t b) {
  a = set_of(divider, a);
  b = set_of(divider, b);
  if (a < b)
    divider->parents[b] = a;
  else
    divider->parents[a] = b;
}

static size_t node_element(const Divider *divider, const DeviceNode *node) {
  return divider->modules.count + node->number;
}
static size_t tie_element(const Divider *divider, size_t tie) {
  return divider->modules.count + divider->graph.nodes.count + tie;
}

static bool is_named_by_host(const Divider *divider, const DeviceSymbol *symbol) {
  return divider->all_are_named || is_referenced(divider->all_references, symbol->name);
}

static const char *read_modules(Divider *divider) {
  const Module *unreadable = add_modules_to_graph(&divider->graph, divider->modules);
  if (unreadable)
    return format("%s has only code for -dlto, which cannot be read; compile it with cudasep-cc and "
                  "CUDASEP_INCREMENTAL=1, or with PTX",
                  unreadable->file);
  Table references = {0};
  divider->references = allocate(divider->modules.count, sizeof(Strings));
  for (size_t m = 0; m < divider->whole->modules.count; m++) {
    const Module *module = divider->modules.items[m];
    if (is_device_runtime(module->id)) continue;
    divider->all_are_named |= !lists_host_references(module);
    divider->references[m] = host_references(module);
    EACH(pattern, divider->references[m])
      if (table_add(&references, pattern, NULL)) PUSH(divider->all_references, pattern);
  }
  return NULL;
}

// Returns an obstacle if a symbol is undefined or defined twice. The image then stays whole, so that nvlink
// reports the error as it does under nvcc.
static const char *find_needs(Divider *divider) {
  divider->needs = allocate(divider->modules.count, sizeof(Numbers));
  for (size_t m = 0; m < divider->modules.count; m++) {
    const GraphModule *module = &divider->graph.modules.items[m];
    for (size_t i = 0; i < module->symbols.count; i++) {
      const DeviceSymbol *symbol = &module->symbols.items[i];
      const DeviceNode *node = module->nodes[i];
      if (!symbol->external || symbol->kind == DEVICE_SHARED || is_toolchain_symbol(symbol->name)) continue;
      if (!node->symbol.defined && !symbol->weak && !is_supplied_by_toolkit(symbol->name))
        return format("%s is undefined", demangle(symbol->name));
      if (symbol->defined && !symbol->weak && node->module != m)
        return format("%s is defined twice", demangle(symbol->name));
      bool is_overridden = symbol->defined && !node->symbol.weak;
      if (node->symbol.defined && node->module != m && (!symbol->defined || is_overridden))
        PUSH(divider->needs[m], node->module);
    }
  }
  return NULL;
}

static bool is_in_device_runtime(const DeviceNode *node) {
  return !node->symbol.defined && is_runtime_call(node->symbol.name);
}

static bool involves_pointers(const DeviceNode *node) {
  return node->symbol.calls_indirectly ||
         (node->symbol.address_taken && node->symbol.kind == DEVICE_FUNCTION);
}

// Whether host code may use a weak variable. A header's inline variable is defined in every module that
// includes it, so assuming that it is used would tie them all. Even where nvlink must keep everything, a
// variable with a hidden shadow can be reached only from this link's objects, and those can be checked.
static bool may_host_reach(const Divider *divider, size_t m, const DeviceNode *variable,
                           const Table *host_names) {
  const Module *module = divider->modules.items[m];
  const char *name = variable->symbol.name;
  if (!divider->all_are_named || divider->copyable[variable->number] || !lists_host_references(module))
    return is_named_by_host(divider, &variable->symbol);
  return is_referenced(divider->all_references, name) || table_has(host_names, name) ||
         ANY_REF(shadow, module->object->symbols,
                 shadow->visibility != STV_HIDDEN && same(shadow->name, name));
}

static void find_ties(Divider *divider, const Table *host_names) {
  const DeviceGraph *graph = &divider->graph;
  divider->roots = no_nodes(graph);
  divider->ties = no_nodes(graph);
  divider->copyable = copyable_variables(graph, divider->modules, host_names);
  for (size_t m = 0; m < divider->whole->modules.count; m++) {
    const GraphModule *module = &graph->modules.items[m];
    for (size_t i = 0; i < module->symbols.count; i++) {
      const DeviceSymbol *symbol = &module->symbols.items[i];
      bool *is_root = &divider->roots[module->nodes[i]->number];
      if (*is_root || !symbol->defined) continue;
      if (is_device_data(symbol))
        *is_root =
            !symbol->weak || symbol->managed || may_host_reach(divider, m, module->nodes[i], host_names);
      else
        *is_root = symbol->kind == DEVICE_KERNEL;
    }
  }
  EACH(node, graph->nodes) {
    bool is_variable =
        node->symbol.defined && is_device_data(&node->symbol) && !divider->copyable[node->number];
    bool is_child = node->symbol.kind == DEVICE_KERNEL && node->users.count;
    divider->ties[node->number] =
        is_variable || is_child || involves_pointers(node) || is_in_device_runtime(node);
  }
}

static bool *copy_of(const DeviceGraph *graph, const bool *set) {
  bool *copy = no_nodes(graph);
  for (size_t i = 0; i < graph->nodes.count; i++) copy[i] = set[i];
  return copy;
}

// Unites each node with the nodes that it uses, if it can run and they lead to a tie. Then unites each module
// with those of its kernels and variables that do.
static void unite_users(const Divider *divider) {
  const DeviceGraph *graph = &divider->graph;
  const bool *live = with_uses(graph, copy_of(graph, divider->roots)),
             *tied = with_users(graph, copy_of(graph, divider->ties));
  EACH(node, graph->nodes) {
    if (!live[node->number] || !tied[node->number]) continue;
    size_t element = node_element(divider, node);
    if (involves_pointers(node)) unite(divider, element, tie_element(divider, POINTERS));
    if (is_in_device_runtime(node)) unite(divider, element, tie_element(divider, DEVICE_RUNTIME));
    EACH(used, node->uses)
      if (tied[used->number]) unite(divider, element, node_element(divider, used));
  }
  for (size_t m = 0; m < divider->whole->modules.count; m++) {
    const GraphModule *module = &graph->modules.items[m];
    if (is_device_runtime(divider->modules.items[m]->id))
      unite(divider, m, tie_element(divider, DEVICE_RUNTIME));
    for (size_t i = 0; i < module->symbols.count; i++) {
      const DeviceNode *node = module->nodes[i];
      if (module->symbols.items[i].defined && divider->roots[node->number] && tied[node->number])
        unite(divider, m, node_element(divider, node));
    }
  }
}

// A module whose host code uses a managed variable must be in that variable's image, because the access
// initializes only the image of the module itself.
static void unite_managed(const Divider *divider) {
  EACH(node, divider->graph.nodes) {
    if (!node->symbol.managed || !node->symbol.external) continue;
    for (size_t m = 0; m < divider->whole->modules.count; m++)
      if (!lists_host_references(divider->modules.items[m]) ||
          is_referenced(divider->references[m], node->symbol.name))
        unite(divider, m, node_element(divider, node));
  }
}

// `modules` gains all that they need.
static void add_needs(const Divider *divider, Numbers *modules) {
  bool *has = allocate(divider->modules.count, sizeof *has);
  EACH(m, *modules) has[m] = true;
  for (size_t i = 0; i < modules->count; i++)
    EACH(needed, divider->needs[modules->items[i]]) {
      if (!has[needed]) PUSH(*modules, needed);
      has[needed] = true;
    }
}

static bool has_something_to_register(const Divider *divider, size_t m) {
  const GraphModule *module = &divider->graph.modules.items[m];
  for (size_t i = 0; i < module->symbols.count; i++) {
    const DeviceSymbol *symbol = &module->symbols.items[i];
    bool has_host_side = is_device_data(symbol) && may_have_host_side(symbol->name);
    // Another file may ask for an external variable.
    bool is_asked_for =
        !divider->copyable[module->nodes[i]->number] ||
        (symbol->external && !symbol->weak && same(without_static_prefix(symbol->name), symbol->name));
    if (symbol->defined && (symbol->kind == DEVICE_KERNEL || (has_host_side && is_asked_for))) return true;
  }
  return is_device_runtime(divider->modules.items[m]->id);
}

// nvlink adds the device runtime to any image that refers to it, even from code that never runs. That module
// can register with only one image, so all parts that would get it are united.
static void unite_device_runtime(const Divider *divider) {
  bool *names_it = allocate(divider->modules.count, sizeof *names_it);
  bool is_named = false;
  for (size_t m = 0; m < divider->modules.count; m++) {
    const GraphModule *module = &divider->graph.modules.items[m];
    for (size_t i = 0; i < module->symbols.count; i++) names_it[m] |= is_in_device_runtime(module->nodes[i]);
    is_named |= names_it[m];
  }
  for (size_t m = 0; is_named && m < divider->whole->modules.count; m++) {
    Numbers linked = {0};
    PUSH(linked, m);
    add_needs(divider, &linked);
    EACH(other, linked)
      if (names_it[other] && has_something_to_register(divider, m))
        unite(divider, m, tie_element(divider, DEVICE_RUNTIME));
  }
}

// A template's instance may be defined in several parts, and the runtime uses the first that registers it. So
// each such part must keep it if any module's host code names it, and not only if its own does.
static void keep_what_others_name(const Divider *divider, Image *part, size_t m) {
  Table seen = {0};
  EACH_REF(symbol, divider->graph.modules.items[m].symbols) {
    bool is_entity = symbol->kind == DEVICE_KERNEL || is_device_data(symbol);
    if (!symbol->defined || !symbol->external || !is_entity) continue;
    bool only_others_name_it =
        !is_referenced(divider->references[m], symbol->name) && is_named_by_host(divider, symbol);
    if (only_others_name_it && table_add(&seen, symbol->name, NULL))
      PUSH(part->kept, (KeptSymbol){divider->modules.items[m], symbol});
  }
}

static Image part_of(const Divider *divider, Numbers members) {
  Image part = {.keeps_all = divider->all_are_named};
  size_t member_count = members.count;
  add_needs(divider, &members);
  for (size_t i = 0; i < members.count; i++) {
    Modules *list = i < member_count ? &part.modules : &part.copies;
    PUSH(*list, divider->modules.items[members.items[i]]);
    if (i < member_count && !part.keeps_all) keep_what_others_name(divider, &part, members.items[i]);
  }
  return part;
}

static const char *tie_name(const DeviceNode *node) {
  const char *name = readable_device_name(node->symbol.name);
  if (is_in_device_runtime(node)) return format("the device runtime (%s)", name);
  if (node->symbol.calls_indirectly) return format("function pointers (an indirect call in %s)", name);
  if (involves_pointers(node)) return format("function pointers (the address of %s)", name);
  if (node->symbol.kind == DEVICE_KERNEL) return format("the child kernel %s", name);
  return format("the variable %s", name);
}

typedef struct {
  const DeviceNode *node;
  size_t modules;
} Tie;

static int strongest_first(const void *a, const void *b) {
  const Tie *x = a, *y = b;
  return x->modules != y->modules ? ORDER(y->modules, x->modules) : ORDER(x->node->number, y->node->number);
}

static size_t modules_that_reach(const Divider *divider, Numbers members, const DeviceNode *tie) {
  bool *users = no_nodes(&divider->graph);
  users[tie->number] = true;
  with_users(&divider->graph, users);
  size_t count = 0;
  EACH(m, members) {
    const GraphModule *module = &divider->graph.modules.items[m];
    bool reaches = false;
    for (size_t i = 0; i < module->symbols.count && !reaches; i++)
      reaches = module->symbols.items[i].defined && divider->roots[module->nodes[i]->number] &&
                users[module->nodes[i]->number];
    count += reaches;
  }
  release(users);
  return count;
}

static Strings strongest_ties(const Divider *divider, Numbers members) {
  enum { MOST_TRIED = 500, MOST_SHOWN = 5 };
  VECTOR(Tie) ties = {0};
  EACH(node, divider->graph.nodes)
    if (members.count > 1 && ties.count < MOST_TRIED && divider->ties[node->number] &&
        set_of(divider, node_element(divider, node)) == members.items[0])
      PUSH(ties, (Tie){node, modules_that_reach(divider, members, node)});
  SORT(ties, strongest_first);
  Strings texts = {0};
  EACH_REF(tie, ties)
    if (texts.count < MOST_SHOWN && (tie->modules > 1 || !texts.count))
      PUSH(texts, format("%s, which %zu of them reach%s", tie_name(tie->node), tie->modules,
                         tie->modules == 1 ? "es" : ""));
  return texts;
}

static bool is_small(const Divider *divider, Numbers members) {
  enum { MOST_KERNELS = 16 };
  Table kernels = {0};
  EACH(m, members)
    EACH_REF(symbol, divider->graph.modules.items[m].symbols)
      if (symbol->defined && symbol->kind == DEVICE_KERNEL) table_add(&kernels, symbol->name, NULL);
  return kernels.entries.count <= MOST_KERNELS;
}

static bool is_idle(const Divider *divider, Numbers members) {
  return members.count == 1 && !has_something_to_register(divider, members.items[0]);
}

// Merges small parts in groups of a few. They consist mostly of code from common headers, which one image
// holds only once. A hash of the source's name picks the group, so that an edit does not move a part and
// spoil the cache.
static void join_small_parts(const Divider *divider, Numbers *members) {
  enum { FEWEST_WORTH_JOINING = 16, USUAL_COMPANY = 4 };
  Numbers small = {0};
  for (size_t m = 0; m < divider->whole->modules.count; m++)
    if (members[m].count && !is_idle(divider, members[m]) && is_small(divider, members[m])) PUSH(small, m);
  size_t buckets = 1;
  while (buckets * 2 * USUAL_COMPANY <= small.count) buckets *= 2;
  Table first_in_bucket = {0};
  for (size_t i = 0; small.count >= FEWEST_WORTH_JOINING && i < small.count; i++) {
    Numbers *part = &members[small.items[i]];
    const Module *module = divider->modules.items[small.items[i]];
    const char *bucket = format("%s %zu", describe_codes(module->codes),
                                (size_t)(text_hash(module_source(module->id)) >> 32) % buckets);
    if (table_add(&first_in_bucket, bucket, part)) continue;
    EACH(m, *part) PUSH(*(Numbers *)table_get(&first_in_bucket, bucket), m);
    part->count = 0;
  }
}

Division divide_image(const Image *whole, const DivisionRequest *request) {
  Divider divider = {.whole = whole, .modules = code_of_image(whole), .all_are_named = whole->keeps_all};
  Division division = {.obstacle = read_modules(&divider)};
  if (!division.obstacle) division.obstacle = find_needs(&divider);
  if (division.obstacle) return division;
  size_t elements = tie_element(&divider, SHARED_TIES);
  divider.parents = allocate(elements, sizeof(size_t));
  for (size_t i = 0; i < elements; i++) divider.parents[i] = i;
  find_ties(&divider, &request->host_names);
  unite_users(&divider);
  if (!request->is_joined) unite_managed(&divider); // joined files load every image for that
  unite_device_runtime(&divider);

  Numbers *members = allocate(whole->modules.count, sizeof *members);
  for (size_t m = 0; m < whole->modules.count; m++) {
    Numbers *part = &members[set_of(&divider, m)];
    PUSH(*part, m);
  }
  if (request->joins_small_parts) join_small_parts(&divider, members);
  for (size_t m = 0; m < whole->modules.count; m++) {
    if (is_idle(&divider, members[m])) {
      PUSH(division.idle, whole->modules.items[m]);
    } else if (members[m].count) {
      Image part = part_of(&divider, members[m]);
      if (request->names_ties) part.ties = strongest_ties(&divider, members[m]);
      PUSH(division.parts, part);
    }
  }
  if (!division.parts.count) division.obstacle = "it has no kernel and no variable";
  return division;
}

void record_parts(ElfDraft *link, Modules modules) {
  Strings fields = {0};
  EACH(module, modules) ADD(&fields, module->id, digest_name(module_digest(module)));
  add_text_record(link, PARTS_RECORD, fields);
}

Table read_parts_record(const ElfFile *file) {
  Strings fields = text_record_in(file, PARTS_RECORD);
  Table hashes = {0};
  for (size_t i = 0; i + 1 < fields.count; i += 2) table_add(&hashes, fields.items[i], fields.items[i + 1]);
  return hashes;
}
