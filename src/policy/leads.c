#include "policy/leads.h"

#include "device/names.h"
#include "host/addresses.h"
#include "runtime/private/rivals.h"

// The first nodes are two copies of the call graph, called layers. Paths from the library's own kernels and
// variables run in the first, where symbols are listed. Paths from header-only ones run in the second, and
// cross into the first only at a guard: a header-only kernel alone is no reason to repoint anything.
typedef enum { TO_OWN, TO_HEADER_ONLY, LAYERS } Layer;

static uint32_t node_at(const CallGraph *graph, Layer layer, uint64_t address) {
  return (uint32_t)(layer * (graph->nodes.count + 1) + rank_of(graph->nodes, address));
}

static void add_lead(Leads *leads, uint32_t from, uint32_t to) { PUSH(leads->edges, (Lead){from, to}); }

static uint32_t node_for(Leads *leads, Table *table, const char *name, unsigned flags) {
  Listed *listed = TABLE_ITEM(table, name, Listed);
  if (!listed->node) listed->node = leads->node_count++;
  listed->flags |= flags;
  return listed->node;
}

static void add_layer(Leads *leads, const CallGraph *graph, Layer layer, NodeSet members) {
  uint32_t base = node_at(graph, layer, 0) - (uint32_t)rank_of(graph->nodes, 0);
  for (uint32_t node = 1; node <= graph->nodes.count; node++)
    for (size_t i = graph->first_user[node]; members.nodes[node] && i < graph->first_user[node + 1]; i++)
      if (members.nodes[graph->users[i]]) add_lead(leads, base + node, base + graph->users[i]);
}

static bool offers_device_function(const GraphModule *module) {
  return ANY_REF(symbol, module->symbols,
                 symbol->defined && symbol->kind == DEVICE_FUNCTION && symbol->external && !symbol->weak &&
                     !is_toolchain_symbol(symbol->name));
}

// Returns each module's node. Two copies of one source in different folders, as with a vendored library, have
// ids that differ only in the hash of the path. If the module exports a device function, it is also listed
// under its id without that hash, so that the copies are rivals: calls of that function reach each copy's own
// static variables.
static uint32_t *add_modules(Leads *leads, const Ownership *ownership) {
  uint32_t *nodes = allocate(ownership->units.count, sizeof *nodes);
  for (size_t m = 0; m < ownership->units.count; m++) {
    const char *id = ownership->units.items[m].id;
    if (strlen(id) <= MODULE_PATH_HASH_LENGTH) continue;
    nodes[m] = node_for(leads, &leads->holdings, id, 0);
    if (offers_device_function(&ownership->graph.modules.items[m]))
      add_lead(leads, node_for(leads, &leads->holdings, id + MODULE_PATH_HASH_LENGTH, 0), nodes[m]);
  }
  return nodes;
}

// Adds a holding for each kernel and variable, and returns the addresses of the header-only ones. `objects`
// gains a node for each object that defines a writable device variable.
static Addresses add_entities(Leads *leads, const LeadsQuestion *question, Table *objects) {
  const CallGraph *graph = question->graph;
  const uint32_t *modules = add_modules(leads, question->ownership);
  Addresses header_only = {0};
  EACH_REF(entity, graph->entities) {
    EntityTraits traits = question->ownership->traits[INDEX_IN(graph->entities, entity)];
    if (is_fixed_device_data(entity->name)) continue;
    bool is_mangled = starts_with(entity->name, "_Z") || without_static_prefix(entity->name) != entity->name;
    uint32_t holding =
        node_for(leads, &leads->holdings, entity->name, is_mangled ? 0 : HOLDING_HAS_PLAIN_NAME);
    if (!traits.relocatable) continue;
    add_lead(leads, holding, node_at(graph, traits.own ? TO_OWN : TO_HEADER_ONLY, entity->address));
    if (!traits.own) PUSH(header_only, entity->address);
    if (traits.node && !traits.node->symbol.weak && modules[traits.node->module])
      add_lead(leads, modules[traits.node->module], holding);
    bool is_objects_own = !entity->kernel && traits.stateful && !(traits.node && traits.node->symbol.weak);
    const Area *home = is_objects_own ? area_at(graph->host, entity->address) : NULL;
    if (home) add_lead(leads, holding, node_for(leads, objects, number_key(home->object), 0));
  }
  return header_only;
}

// A private variable and all functions that use it must be repointed together, or they would disagree on
// which copy is meant. So the variable is made to lead to whatever any of its users leads to. A source's
// static initializer is left out for static variables, since it names them all, and would tie unrelated ones
// together.
static void tie_data(Leads *leads, const CallGraph *graph, const PrivateData *data, const Table *objects) {
  uint32_t node = node_at(graph, TO_OWN, data->symbol->address);
  Addresses users = users_of(graph, data->symbol->address);
  PUSH_ALL(users, data->tied_to);
  EACH(user, users) {
    if (data->symbol->bind == STB_LOCAL && has_address(graph->host->constructors, user)) continue;
    add_lead(leads, node_at(graph, TO_OWN, user), node);
    if (data->is_guard) add_lead(leads, node_at(graph, TO_HEADER_ONLY, user), node);
  }
  const Listed *object =
      data->lies_beside_state ? table_get(objects, number_key(data->symbol->object)) : NULL;
  if (object) add_lead(leads, object->node, node);
}

Leads find_leads(const LeadsQuestion *question) {
  const CallGraph *graph = question->graph;
  Leads leads = {.node_count = (uint32_t)(LAYERS * (graph->nodes.count + 1))};
  Table objects = {0};
  Addresses header_only = add_entities(&leads, question, &objects);
  add_layer(&leads, graph, TO_OWN, question->reaching);
  if (ANY_REF(data, question->data, data->is_guard))
    add_layer(&leads, graph, TO_HEADER_ONLY, reaching(graph, header_only, &question->barriers));
  EACH_REF(data, question->data) tie_data(&leads, graph, data, &objects);
  return leads;
}

void list_symbol(Leads *leads, const CallGraph *graph, const HostSymbol *symbol, unsigned flags) {
  // The loader's tables have the version apart from the name.
  const char *name = strchr(symbol->name, '@') ? text_before(symbol->name, "@") : symbol->name;
  add_lead(leads, node_at(graph, TO_OWN, symbol->address), node_for(leads, &leads->symbols, name, flags));
}

static Table copy_of_listed(const Table *table) {
  Table copy = {0};
  EACH_REF(entry, table->entries) *TABLE_ITEM(&copy, entry->key, Listed) = *(const Listed *)entry->value;
  return copy;
}

static Leads copy_of_leads(const Leads *leads) {
  Leads copy = {.node_count = leads->node_count,
                .holdings = copy_of_listed(&leads->holdings),
                .symbols = copy_of_listed(&leads->symbols)};
  PUSH_ALL(copy.edges, leads->edges);
  return copy;
}

void merge_leads(Leads *leads, const Leads *more) {
  *leads = copy_of_leads(leads); // others may share its lists
  uint32_t base = leads->node_count;
  leads->node_count += more->node_count;
  EACH_REF(edge, more->edges) add_lead(leads, base + edge->from, base + edge->to);
  EACH_REF(entry, more->holdings.entries) {
    const Listed *holding = entry->value;
    add_lead(leads, node_for(leads, &leads->holdings, entry->key, holding->flags), base + holding->node);
  }
  EACH_REF(entry, more->symbols.entries) {
    const Listed *symbol = entry->value;
    add_lead(leads, base + symbol->node, node_for(leads, &leads->symbols, entry->key, symbol->flags));
  }
}
