#include "policy/rule.h"

#include "format/demangle.h"
#include "host/addresses.h"
#include "policy/runtime_calls.h"

typedef enum { CHOSE_NOTHING, CHOSE_OWN, CHOSE_SHARE } Choice;

typedef struct {
  const CallGraph *graph;
  const HostCode *host;
  const Ownership *ownership;
  const BindingRequest *request;
  Table by_name;       // -> HostSymbol, of those defined
  Choice *choices;     // for each symbol
  NodeSet replaceable; // hooks, and what the user shares: a call of one says nothing of its caller
  NodeSet own;         // what reaches an own entity
  ImageWork work;
  DataUses data;
  Addresses goals; // own entities and private data
  Strings goal_names;
  Bindings result;
} Rule;

// Code that was compiled without -dc has no fault to cure, and keeps the state that it has under nvcc.
static bool is_own(const Rule *rule, size_t entity) {
  return rule->ownership->traits[entity].own && rule->ownership->traits[entity].relocatable;
}

static size_t index_of(const Rule *rule, const HostSymbol *symbol) {
  return INDEX_IN(rule->host->symbols, symbol);
}

static DataChoice choice_for_object(const Rule *rule, const HostSymbol *symbol) {
  return rule->request->objects ? rule->request->objects[symbol->object] : DATA_BY_RULE;
}

// A variable and the flag of its initializer go together.
static Choice choice_for(const Rule *rule, const HostSymbol *symbol) {
  const char *name = is_guard(symbol->name) ? guard_partner(symbol->name) : symbol->name;
  if (matches_any_symbol(rule->request->share, name)) return CHOSE_SHARE;
  if (matches_any_symbol(rule->request->own, name)) return CHOSE_OWN;
  if (symbol->bind != STB_GLOBAL || !is_variable(rule->host, symbol) ||
      entity_at(rule->graph->entities, symbol->address))
    return CHOSE_NOTHING;
  DataChoice choice = choice_for_object(rule, symbol);
  return choice == DATA_PRIVATE ? CHOSE_OWN : choice == DATA_SHARED ? CHOSE_SHARE : CHOSE_NOTHING;
}

static bool is_never_bound(const HostSymbol *symbol) {
  return !symbol->defined || symbol->bind == STB_LOCAL || is_allocator(symbol->name) ||
         is_type_information(symbol->name) || is_registration_symbol(symbol->name) ||
         is_runtime_call(symbol->name);
}

static void read_choices(Rule *rule) {
  Addresses replaceable = {0};
  rule->choices = allocate(rule->host->symbols.count, sizeof(Choice));
  EACH(symbol, rule->host->symbols) {
    if (is_never_bound(symbol)) continue;
    table_add(&rule->by_name, symbol->name, symbol);
    Choice choice = rule->choices[index_of(rule, symbol)] = choice_for(rule, symbol);
    if (choice == CHOSE_SHARE) PUSH(rule->result.shared, symbol->name);
    bool is_hook =
        symbol->is_hook && choice != CHOSE_OWN && !entity_at(rule->graph->entities, symbol->address);
    if (is_preemptible(symbol) && (is_hook || choice == CHOSE_SHARE)) PUSH(replaceable, symbol->address);
  }
  rule->replaceable = node_set(rule->graph, replaceable);
}

static void add_goal(Rule *rule, uint64_t address, const char *name) {
  PUSH(rule->goals, address);
  PUSH(rule->goal_names, name);
}

static void bind(Rule *rule, const HostSymbol *symbol, BoundKind kind, const char *reason,
                 const char *cause) {
  Choice choice = rule->choices[index_of(rule, symbol)];
  if (choice == CHOSE_SHARE || is_never_bound(symbol) || table_has(&rule->result.bound, symbol->name)) return;
  Bound *bound = NEW(Bound);
  *bound = (Bound){
      kind, symbol, reason, cause, choice == CHOSE_OWN, false, users_of(rule->graph, symbol->address).count};
  table_add(&rule->result.bound, symbol->name, bound);
}

// Code that names private data is then bound in its turn.
static void make_private(Rule *rule, const HostSymbol *symbol, const char *reason) {
  const HostSymbol *both[] = {symbol, table_get(&rule->by_name, guard_partner(symbol->name))};
  for (size_t i = 0; i < LENGTH(both) && both[i]; i++) {
    bind(rule, both[i], BOUND_DATA, reason, NULL);
    add_goal(rule, both[i]->address, both[i]->name);
  }
}

static void find_own_entities(Rule *rule) {
  for (size_t i = 0; i < rule->graph->entities.count; i++)
    if (is_own(rule, i))
      add_goal(rule, rule->graph->entities.items[i].address, rule->graph->entities.items[i].name);
  rule->own = reaching(rule->graph, rule->goals, &rule->replaceable);
}

// One copy of an unbound inline function runs for all libraries, on one image. Its guards are rightly shared.
static void find_work(Rule *rule) {
  Addresses one_for_all = {0};
  EACH(symbol, rule->host->symbols)
    if (is_preemptible(symbol) && symbol->bind != STB_GLOBAL && !is_in(rule->own, symbol->address))
      PUSH(one_for_all, symbol->address);
  NodeSet barriers = merged(node_set(rule->graph, one_for_all), rule->replaceable);
  bool *relocatable = allocate(rule->graph->entities.count, sizeof *relocatable);
  for (size_t i = 0; i < rule->graph->entities.count; i++)
    relocatable[i] = rule->ownership->traits[i].relocatable;
  rule->work = find_image_work(rule->graph, rule->ownership, relocatable, &rule->replaceable, &barriers);
}

// A flag for each object that defines a strong device variable; none for a linked file, which has no objects.
static Table objects_with_state(const Rule *rule) {
  Table objects = {0};
  EACH(symbol, rule->host->symbols) {
    const Entity *entity = symbol->defined && symbol->bind == STB_GLOBAL && !rule->host->binary
                               ? entity_at(rule->graph->entities, symbol->address)
                               : NULL;
    const EntityTraits *traits =
        entity ? &rule->ownership->traits[entity - rule->graph->entities.items] : NULL;
    if (entity && !entity->kernel && traits->stateful && traits->relocatable)
      table_add(&objects, number_key(symbol->object), NULL);
  }
  return objects;
}

static bool is_host_variable(const Rule *rule, const HostSymbol *symbol) {
  return symbol->defined && is_variable(rule->host, symbol) &&
         !entity_at(rule->graph->entities, symbol->address);
}

static bool lies_beside_state(const Table *stateful_objects, const HostSymbol *symbol) {
  return stateful_objects->entries.count && table_has(stateful_objects, number_key(symbol->object));
}

// The function whose static this is, if its work may depend on the image.
static const HostSymbol *image_specific_owner(const Rule *rule, const HostSymbol *symbol) {
  EACH(name, possible_owners(symbol->name)) {
    const HostSymbol *owner = table_get(&rule->by_name, name);
    if (owner) return is_in(rule->work.specific, owner->address) ? owner : NULL;
  }
  return NULL;
}

static void trace_data(Rule *rule, const Table *stateful_objects) {
  Addresses functions = {0};
  bool has_candidates = ANY(entity, rule->graph->entities, !entity->kernel && !entity->constant);
  EACH(symbol, rule->host->symbols) {
    if (!is_host_variable(rule, symbol)) continue;
    has_candidates |= is_preemptible(symbol);
    if (symbol->bind == STB_GLOBAL ? !lies_beside_state(stateful_objects, symbol)
                                   : !image_specific_owner(rule, symbol))
      continue;
    PUSH_ALL(functions, users_of(rule->graph, symbol->address));
  }
  sort_addresses(&functions);
  rule->data = has_candidates ? find_data_uses(rule->graph, &rule->work, functions)
                              : (DataUses){.uses = allocate(rule->host->symbols.count, sizeof(DataUse))};
}

// What is known of a variable, or of the flag of its initializer.
static DataUse use_of(const Rule *rule, const HostSymbol *symbol) {
  DataUse use = rule->data.uses[index_of(rule, symbol)];
  const HostSymbol *partner = table_get(&rule->by_name, guard_partner(symbol->name));
  if (partner) {
    use.guards_image |= rule->data.uses[index_of(rule, partner)].guards_image;
    use.guards_other |= rule->data.uses[index_of(rule, partner)].guards_other;
  }
  return use;
}

// Other objects know it, and so may a program.
static bool is_in_a_header(const Rule *rule, const HostSymbol *symbol) {
  const Area *home = area_at(rule->host, symbol->address);
  EACH(user, users_of(rule->graph, symbol->address)) {
    const Area *area = area_at(rule->host, user);
    if (area && home && (area->object != home->object || area->repeatable)) return true;
  }
  return false;
}

// The reason why this variable describes an image, or NULL.
static const char *tie_to_image(const Rule *rule, const Table *stateful_objects, const HostSymbol *symbol) {
  DataUse use = use_of(rule, symbol);
  if (rule->request->protects_data && symbol->bind == STB_GLOBAL && is_in_a_header(rule, symbol) &&
      !lies_beside_state(stateful_objects, symbol))
    return NULL; // check reports it if it turns out to guard several images
  if (use.guards_image) return "it guards the set-up of this library's image";
  if (is_in(rule->own, symbol->address)) return "it points to this library's launchers";
  bool set_for_image = use.set_under && rule->data.uses[use.set_under - 1].guards_image;
  if (set_for_image && !use.guards_other && !use.counted) return "it is set along with this library's image";
  if (symbol->bind == STB_GLOBAL) {
    // Where binding would keep a program from naming it, a setting or a statistic is left alone.
    bool is_internal = use.written && use.read && !is_in_a_header(rule, symbol);
    return lies_beside_state(stateful_objects, symbol) && (rule->request->data_stays_nameable || is_internal)
               ? "its object defines a device variable"
               : NULL;
  }
  bool is_the_processes = use.counted || use.guards_other || use.set_under;
  return !is_the_processes && !is_guard(symbol->name) && image_specific_owner(rule, symbol)
             ? "it is a static of a function that works on this library's image"
             : NULL;
}

static bool is_toolchains(const char *name) {
  return strstr(name, "__device_stub_") || strstr(name, "__nv_") || strstr(name, "__ioinit") ||
         MATCHES_ONE_OF(name, "__gcov*", "__llvm_gcov*");
}

// A static variable cannot be shared. All the code that names it must agree on which library's it is.
static void add_static_goals(Rule *rule, const Table *stateful_objects) {
  EACH(symbol, rule->host->local_data) {
    if (!is_host_variable(rule, symbol) || is_toolchains(symbol->name)) continue;
    DataChoice choice = choice_for_object(rule, symbol);
    bool is_private =
        choice == DATA_PRIVATE || (choice == DATA_BY_RULE && lies_beside_state(stateful_objects, symbol));
    EACH(user, users_of(rule->graph, symbol->address))
      is_private |= is_in(rule->own, user) && !has_address(rule->host->constructors, user);
    if (is_private) add_goal(rule, symbol->address, symbol->name);
  }
}

static void decide_data(Rule *rule) {
  Table stateful_objects = objects_with_state(rule);
  trace_data(rule, &stateful_objects);
  add_static_goals(rule, &stateful_objects);
  EACH(symbol, rule->host->symbols) {
    Choice choice = rule->choices[index_of(rule, symbol)];
    if (choice == CHOSE_OWN && !is_host_variable(rule, symbol)) add_goal(rule, symbol->address, symbol->name);
    if (choice == CHOSE_SHARE || !is_host_variable(rule, symbol)) continue;
    const char *reason =
        choice == CHOSE_OWN ? "that was asked for" : tie_to_image(rule, &stateful_objects, symbol);
    bool serves_group = rule->request->shares_image && symbol->bind != STB_GLOBAL && choice != CHOSE_OWN;
    if (reason && !serves_group) make_private(rule, symbol, reason);
  }
}

// With a runtime in each library, a launch is set up in one copy and must be made in the same.
static bool needs_own_runtime(const Rule *rule, EntityTraits traits) {
  RuntimeKind runtime = rule->request->runtime;
  if (!traits.relocatable) return runtime == RUNTIME_STATIC && !traits.stateful;
  return runtime == RUNTIME_STATIC || (runtime == RUNTIME_NONE && !traits.stateful &&
                                       !runtime_addresses(rule->graph, PREPARES_KERNEL).count);
}

static void bind_entity(Rule *rule, const HostSymbol *symbol, const Entity *entity) {
  EntityTraits traits = rule->ownership->traits[entity - rule->graph->entities.items];
  if ((traits.own && traits.relocatable) || rule->choices[index_of(rule, symbol)] == CHOSE_OWN ||
      (entity->kernel && is_preemptible(symbol) && needs_own_runtime(rule, traits)))
    bind(rule, symbol, entity->kernel ? BOUND_KERNEL : BOUND_SHADOW,
         entity->kernel ? "it stands for a kernel" : "it stands for a device variable", NULL);
}

static NodeSet reaching_static_data(const Rule *rule) {
  Addresses statics = {0};
  EACH(symbol, rule->host->local_data)
    if (is_host_variable(rule, symbol) && !is_toolchains(symbol->name)) PUSH(statics, symbol->address);
  return reaching(rule->graph, statics, NULL);
}

// A strong function may be meant to be replaced, or have statics. It is bound only if the runtime calls for
// it.
static void bind_for_runtime(Rule *rule, NodeSet bound, unsigned call_traits) {
  const CallGraph *graph = rule->graph;
  Addresses header_only = {0};
  for (size_t i = 0; i < graph->entities.count; i++)
    if (!is_own(rule, i)) PUSH(header_only, graph->entities.items[i].address);
  NodeSet left = merged(reaching(graph, header_only, &rule->replaceable), rule->replaceable);
  NodeSet calling = reaching(graph, runtime_addresses(graph, call_traits), &left);
  NodeSet with_statics = reaching_static_data(rule),
          handed = reaching(graph, runtime_addresses(graph, TAKES_ENTITY), &left);
  RuntimeKind runtime = rule->request->runtime;
  EACH(symbol, rule->host->symbols) {
    if (!is_function(symbol) || !is_in(calling, symbol->address) || is_in(bound, symbol->address)) continue;
    if (symbol->bind != STB_GLOBAL || rule->request->shares_image ||
        (runtime == RUNTIME_STATIC && is_in(handed, symbol->address)) ||
        (runtime != RUNTIME_SHARED && !is_in(with_statics, symbol->address)))
      bind(rule, symbol, BOUND_FUNCTION, "it must call this library's copy of the CUDA runtime", NULL);
  }
}

// Each user of a class has its own copy of the vtable, unless a virtual function is defined out of line. Then
// that function's object has the only one, and a program with an inline constructor names it.
static NodeSet tables_with_strong_functions(const Rule *rule) {
  Addresses tables = {0};
  EACH(symbol, rule->host->symbols) {
    if (!symbol->defined || symbol->bind != STB_GLOBAL || !is_function(symbol)) continue;
    EACH(user, users_of(rule->graph, symbol->address)) {
      const Area *area = area_at(rule->host, user);
      if (area && area->kind != AREA_CODE && area->object == symbol->object) PUSH(tables, user);
    }
  }
  return node_set(rule->graph, tables);
}

// Where its kernels have no state, another library's copy of such a table does as well.
static bool is_left_for_programs(const Rule *rule, const HostSymbol *table, NodeSet with_strong_functions) {
  return (table->bind == STB_GLOBAL || is_in(with_strong_functions, table->address)) &&
         !is_in(rule->work.specific, table->address) && !rule->choices[index_of(rule, table)];
}

static void bind_code(Rule *rule) {
  NodeSet bound = reaching(rule->graph, rule->goals, &rule->replaceable);
  NodeSet past_hooks = reaching(rule->graph, rule->goals, NULL);
  bool protects_tables = rule->request->protects_tables;
  NodeSet with_strong_functions = protects_tables ? tables_with_strong_functions(rule) : (NodeSet){0};
  EACH(symbol, rule->host->symbols) {
    if (is_never_bound(symbol)) continue;
    const Entity *entity = entity_at(rule->graph->entities, symbol->address);
    const Area *area = area_at(rule->host, symbol->address);
    if (entity) {
      bind_entity(rule, symbol, entity);
    } else if (is_in(bound, symbol->address) && area && area->kind != AREA_DATA) {
      if (protects_tables && !is_function(symbol) &&
          is_left_for_programs(rule, symbol, with_strong_functions))
        continue;
      // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): what reaches a goal has one
      const char *cause = rule->goal_names.items[origin_in(bound, symbol->address)];
      bind(rule, symbol, is_function(symbol) ? BOUND_FUNCTION : BOUND_TABLE,
           is_function(symbol) ? "it reaches " : "it points to code that reaches ", cause);
    } else if (symbol->is_hook && is_in(past_hooks, symbol->address) &&
               !rule->choices[index_of(rule, symbol)]) {
      PUSH(rule->result.hooks, symbol->name);
    }
  }
  bool has_relocatable_code = !rule->graph->entities.count, has_state = false;
  for (size_t i = 0; i < rule->graph->entities.count; i++) {
    has_relocatable_code |= rule->ownership->traits[i].relocatable;
    has_state |= rule->ownership->traits[i].stateful;
  }
  // Without -dc and without state, every stub is bound, so whatever is handed one needs this runtime.
  if (has_relocatable_code)
    bind_for_runtime(rule, bound, TAKES_ENTITY | PER_RUNTIME);
  else if (rule->request->runtime == RUNTIME_STATIC && !has_state)
    bind_for_runtime(rule, bound, TAKES_ENTITY | CONFIGURES_LAUNCH);
}

bool initializer_reaches_device(const CallGraph *graph) {
  Addresses goals = entity_addresses(graph);
  EACH(call, graph->runtime_calls) PUSH(goals, call->address);
  NodeSet set = reaching(graph, goals, NULL);
  return ANY(initializer, graph->initializers, is_in(set, initializer));
}

Bindings apply_rule(const CallGraph *graph, const Ownership *ownership, const BindingRequest *request) {
  Rule rule = {.graph = graph, .host = graph->host, .ownership = ownership, .request = request};
  read_choices(&rule);
  find_own_entities(&rule);
  find_work(&rule);
  decide_data(&rule);
  bind_code(&rule);
  rule.result.initializer_reaches = initializer_reaches_device(graph);
  EACH(node, ownership->graph.nodes) {
    const DeviceSymbol *symbol = &node->symbol;
    rule.result.has_identity |=
        symbol->defined && ownership->units.items[node->module].kind == UNIT_MODULE &&
        (is_state(node) || (symbol->kind == DEVICE_FUNCTION && symbol->address_taken));
  }
  rule.result.applied = true;
  if (!request->shares_image && !graph->host->binary)
    rule.result.copies = decide_following(
        &(FollowingQuestion){graph, ownership, &rule.data, &rule.result.bound, request->own});
  return rule.result;
}
