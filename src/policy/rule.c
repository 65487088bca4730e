#include "policy/rule.h"

#include "cuda/runtime_calls.h"
#include "format/demangle.h"
#include "host/addresses.h"
#include "policy/data_use.h"
#include "runtime/private/rivals.h"

typedef enum { CHOSE_NOTHING, CHOSE_OWN, CHOSE_SHARE } Choice;

typedef struct {
  const CallGraph *graph;
  const HostCode *host;
  const Ownership *ownership;
  const BindingRequest *request;
  Table by_name;   // -> HostSymbol, of those defined
  Choice *choices; // for each symbol
  // Weak functions that are not inline, and symbols that the user shares. Another file's may run in their
  // place, so calling one does not make the caller bound.
  NodeSet replaceable;
  NodeSet own; // what reaches an own entity
  ImageWork work;
  DataUses data;
  Addresses goals; // own entities and private data
  Strings goal_names;
  Addresses asked; // the goals that the user has named
  PrivateDatas private_data;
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

// What the user has asked for. A C++ guard variable gets the same choice as the variable that it guards.
static Choice choice_for(const Rule *rule, const HostSymbol *symbol) {
  const char *name = is_guard(symbol->name) ? guard_partner(symbol->name) : symbol->name;
  if (matches_any_symbol(rule->request->share, name)) return CHOSE_SHARE;
  if (matches_any_symbol(rule->request->own, name)) return CHOSE_OWN;
  if (symbol->bind != STB_GLOBAL || !is_variable(rule->host, symbol) ||
      entity_at(rule->graph->entities, symbol->address))
    return CHOSE_NOTHING;
  DataChoice choice = choice_for_object(rule, symbol);
  if (choice == DATA_PRIVATE) return CHOSE_OWN;
  return choice == DATA_SHARED ? CHOSE_SHARE : CHOSE_NOTHING;
}

static bool is_never_bound(const HostSymbol *symbol) {
  return !symbol->defined || symbol->bind == STB_LOCAL || is_allocator(symbol->name) ||
         is_type_information(symbol->name) || is_registration_symbol(symbol->name) ||
         is_runtime_call(symbol->name) || is_cudaseps(symbol->name);
}

static void read_choices(Rule *rule) {
  Addresses replaceable = {0};
  rule->choices = allocate(rule->host->symbols.count, sizeof(Choice));
  EACH_REF(symbol, rule->host->symbols) {
    if (is_never_bound(symbol)) continue;
    table_add(&rule->by_name, symbol->name, symbol);
    Choice choice = choice_for(rule, symbol);
    rule->choices[index_of(rule, symbol)] = choice;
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

// Returns the new entry, if there is one.
static Bound *add_binding(Rule *rule, const HostSymbol *symbol, BoundKind kind, const char *reason,
                          const char *cause) {
  Choice choice = rule->choices[index_of(rule, symbol)];
  if (choice == CHOSE_SHARE || is_never_bound(symbol) || table_has(&rule->result.bound, symbol->name))
    return NULL;
  Bound *bound = NEW(Bound);
  *bound =
      (Bound){.kind = kind, .symbol = symbol, .reason = reason, .cause = cause, .asked = choice == CHOSE_OWN};
  table_add(&rule->result.bound, symbol->name, bound);
  return bound;
}

// Makes the variable a goal, so that the code which names it is bound too.
static void add_private_data(Rule *rule, PrivateData data, bool is_asked_for) {
  add_goal(rule, data.symbol->address, data.symbol->name);
  PUSH(rule->private_data, data);
  if (is_asked_for) PUSH(rule->asked, data.symbol->address);
}

// Binds a variable, and its C++ guard variable with it: otherwise one library's initializer would run for
// both copies.
static void make_private(Rule *rule, PrivateData data, const char *reason) {
  const HostSymbol *both[] = {data.symbol, table_get(&rule->by_name, guard_partner(data.symbol->name))};
  for (size_t i = 0; i < LENGTH(both) && both[i]; i++) {
    data.symbol = both[i];
    add_binding(rule, data.symbol, BOUND_DATA, reason, NULL);
    add_private_data(rule, data, rule->choices[index_of(rule, both[0])] == CHOSE_OWN);
  }
}

static void find_own_entities(Rule *rule) {
  for (size_t i = 0; i < rule->graph->entities.count; i++)
    if (is_own(rule, i))
      add_goal(rule, rule->graph->entities.items[i].address, rule->graph->entities.items[i].name);
  rule->own = reaching(rule->graph, rule->goals, &rule->replaceable);
}

// An inline function that is not bound has one copy in the process, which works on one image, so its guards
// are rightly shared. Paths to header-only entities therefore stop at such functions.
static void find_work(Rule *rule) {
  Addresses one_for_all = {0};
  EACH_REF(symbol, rule->host->symbols)
    if (is_preemptible(symbol) && symbol->bind != STB_GLOBAL && !is_in(rule->own, symbol->address))
      PUSH(one_for_all, symbol->address);
  NodeSet barriers = merged(node_set(rule->graph, one_for_all), rule->replaceable);
  bool *relocatable = allocate(rule->graph->entities.count, sizeof *relocatable);
  for (size_t i = 0; i < rule->graph->entities.count; i++)
    relocatable[i] = rule->ownership->traits[i].relocatable;
  rule->work = find_image_work(rule->graph, rule->ownership, relocatable, &rule->replaceable, &barriers);
}

// The set of objects that define a strong, writable device variable, keyed by index. It is empty for a linked
// file, where objects cannot be told apart.
static Table objects_with_state(const Rule *rule) {
  Table objects = {0};
  EACH_REF(symbol, rule->host->symbols) {
    if (!symbol->defined || symbol->bind != STB_GLOBAL || rule->host->binary) continue;
    const Entity *entity = entity_at(rule->graph->entities, symbol->address);
    if (!entity || entity->kernel) continue;
    const EntityTraits *traits = &rule->ownership->traits[INDEX_IN(rule->graph->entities, entity)];
    if (traits->stateful && traits->relocatable) table_add(&objects, number_key(symbol->object), NULL);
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

// If the symbol is a static local of a function whose work may depend on the image, that function; else NULL.
static const HostSymbol *image_specific_owner(const Rule *rule, const HostSymbol *symbol) {
  EACH(name, possible_owners(symbol->name)) {
    const HostSymbol *owner = table_get(&rule->by_name, name);
    if (owner) return is_in(rule->work.specific, owner->address) ? owner : NULL;
  }
  return NULL;
}

static void trace_data(Rule *rule) {
  Addresses functions = {0};
  bool has_candidates = false;
  EACH_REF(symbol, rule->host->symbols) {
    if (!is_host_variable(rule, symbol)) continue;
    has_candidates |= is_preemptible(symbol);
    if (symbol->bind != STB_GLOBAL && image_specific_owner(rule, symbol))
      PUSH_ALL(functions, users_of(rule->graph, symbol->address));
  }
  sort_addresses(&functions);
  rule->data = has_candidates ? find_data_uses(rule->graph, &rule->work, functions)
                              : (DataUses){.uses = allocate(rule->host->symbols.count, sizeof(DataUse))};
}

// How the variable is used. A variable and its C++ guard variable count as guarding the same things.
static DataUse use_of(const Rule *rule, const HostSymbol *symbol) {
  DataUse use = rule->data.uses[index_of(rule, symbol)];
  const HostSymbol *partner = table_get(&rule->by_name, guard_partner(symbol->name));
  if (partner) {
    use.guards_image |= rule->data.uses[index_of(rule, partner)].guards_image;
    use.guards_other |= rule->data.uses[index_of(rule, partner)].guards_other;
  }
  return use;
}

// The reason why this variable describes an image, or NULL.
static const char *tie_to_image(const Rule *rule, const Table *stateful_objects, const HostSymbol *symbol) {
  DataUse use = use_of(rule, symbol);
  if (use.guards_image) return "it guards the set-up of this library's image";
  if (is_in(rule->own, symbol->address)) return "it points to this library's launchers";
  if (use.holds_address) return "it holds the address of a device variable";
  bool set_for_image = use.set_under && rule->data.uses[use.set_under - 1].guards_image;
  if (set_for_image && !use.guards_other && !use.counted) return "it is set along with this library's image";
  if (symbol->bind == STB_GLOBAL)
    return lies_beside_state(stateful_objects, symbol) ? "its object defines a device variable" : NULL;
  bool is_the_processes = use.counted || use.guards_other || use.set_under;
  if (is_the_processes || is_guard(symbol->name) || !image_specific_owner(rule, symbol)) return NULL;
  return "it is a static of a function that works on this library's image";
}

// Static variables that nvcc, iostream or gcov add to a source, which say nothing about the user's code.
// __nv_hdl_helper is not among them: it holds an extended lambda's host function, which only its own file has
// set.
static bool is_toolchains(const char *name) {
  return strstr(name, "__device_stub_") || (strstr(name, "__nv_") && !strstr(name, "__nv_hdl_helper")) ||
         strstr(name, "__ioinit") || MATCHES_ONE_OF(name, "__gcov*", "__llvm_gcov*");
}

// A file-static variable has no symbol to bind, and each library has its own. If code that uses the image
// names it, all other code that names it must be bound too, or two functions would see different copies.
static void add_static_goals(Rule *rule, const Table *stateful_objects) {
  EACH_REF(symbol, rule->host->local_data) {
    if (!is_host_variable(rule, symbol) || is_toolchains(symbol->name)) continue;
    DataChoice choice = choice_for_object(rule, symbol);
    PrivateData data = {.symbol = symbol,
                        .lies_beside_state =
                            choice == DATA_BY_RULE && lies_beside_state(stateful_objects, symbol)};
    bool is_private = choice == DATA_PRIVATE || data.lies_beside_state;
    EACH(user, users_of(rule->graph, symbol->address))
      is_private |= is_in(rule->own, user) && !has_address(rule->host->constructors, user);
    if (is_private) add_private_data(rule, data, choice == DATA_PRIVATE);
  }
}

// What must be repointed together with a private variable: its C++ guard variable, the functions in which it
// was seen to describe the image, and the flag under which it is set.
static Addresses ties_of(const Rule *rule, const HostSymbol *symbol) {
  const HostSymbol *both[] = {symbol, table_get(&rule->by_name, guard_partner(symbol->name))};
  Addresses ties = {0};
  for (size_t i = 0; i < LENGTH(both) && both[i]; i++) {
    const DataUse *use = &rule->data.uses[index_of(rule, both[i])];
    PUSH(ties, both[i]->address);
    PUSH_ALL(ties, use->decided_in);
    if (use->set_under) PUSH(ties, rule->host->symbols.items[use->set_under - 1].address);
  }
  return ties;
}

static void decide_data(Rule *rule) {
  Table stateful_objects = objects_with_state(rule);
  trace_data(rule);
  add_static_goals(rule, &stateful_objects);
  EACH_REF(symbol, rule->host->symbols) {
    Choice choice = rule->choices[index_of(rule, symbol)];
    if (choice == CHOSE_OWN && !is_host_variable(rule, symbol)) {
      add_goal(rule, symbol->address, symbol->name);
      PUSH(rule->asked, symbol->address);
    }
    if (choice == CHOSE_SHARE || !is_host_variable(rule, symbol)) continue;
    const char *reason =
        choice == CHOSE_OWN ? "that was asked for" : tie_to_image(rule, &stateful_objects, symbol);
    if (!reason) continue;
    bool lies_beside = symbol->bind == STB_GLOBAL && lies_beside_state(&stateful_objects, symbol);
    make_private(rule,
                 (PrivateData){symbol, use_of(rule, symbol).guards_image, lies_beside, ties_of(rule, symbol)},
                 reason);
  }
}

// Whether a header-only kernel's stub must be bound when each library has a static runtime. <<<>>> stores the
// launch's settings in the caller's runtime, and another library's stub would look for them in its own.
static bool needs_own_runtime(const Rule *rule, EntityTraits traits) {
  return rule->request->may_have_own_runtime && (traits.relocatable || !traits.stateful);
}

static void bind_entity(Rule *rule, const HostSymbol *symbol, const Entity *entity) {
  EntityTraits traits = rule->ownership->traits[entity - rule->graph->entities.items];
  bool is_private = (traits.own && traits.relocatable) || rule->choices[index_of(rule, symbol)] == CHOSE_OWN;
  if (!is_private && !(entity->kernel && is_preemptible(symbol) && needs_own_runtime(rule, traits))) return;
  Bound *bound =
      add_binding(rule, symbol, entity->kernel ? BOUND_KERNEL : BOUND_SHADOW,
                  entity->kernel ? "it stands for a kernel" : "it stands for a device variable", NULL);
  if (bound) bound->for_runtime = !is_private;
}

static NodeSet reaching_static_data(const Rule *rule) {
  Addresses statics = {0};
  EACH_REF(symbol, rule->host->local_data)
    if (is_host_variable(rule, symbol) && !is_toolchains(symbol->name)) PUSH(statics, symbol->address);
  return reaching(rule->graph, statics, NULL);
}

// Binds the functions that make runtime calls with these traits, for the case that the libraries have
// different copies of the runtime. An inline function is always listed. A strong one may be meant to be
// overridden, and binding it would split its static variables. So it is listed only if it passes a kernel or
// variable to the runtime, or uses no static variable.
static void bind_for_runtime(Rule *rule, NodeSet bound, unsigned call_traits) {
  const CallGraph *graph = rule->graph;
  Addresses header_only = {0};
  for (size_t i = 0; i < graph->entities.count; i++)
    if (!is_own(rule, i)) PUSH(header_only, graph->entities.items[i].address);
  NodeSet left = merged(reaching(graph, header_only, &rule->replaceable), rule->replaceable);
  NodeSet calling = reaching(graph, runtime_addresses(graph, call_traits), &left);
  NodeSet with_statics = reaching_static_data(rule);
  NodeSet handed = reaching(graph, runtime_addresses(graph, TAKES_ENTITY), &left);
  EACH_REF(symbol, rule->host->symbols) {
    if (!is_function(symbol) || !is_in(calling, symbol->address) || is_in(bound, symbol->address)) continue;
    bool may_bind_strong = is_in(handed, symbol->address) || !is_in(with_statics, symbol->address);
    bool is_needed = symbol->bind != STB_GLOBAL || rule->request->shares_image ||
                     (rule->request->may_have_own_runtime && may_bind_strong);
    if (!is_needed) continue;
    Bound *entry = add_binding(rule, symbol, BOUND_FUNCTION,
                               "it must call this library's copy of the CUDA runtime", NULL);
    if (entry) entry->for_runtime = true;
  }
}

static void bind_code(Rule *rule, NodeSet bound) {
  NodeSet past_hooks = reaching(rule->graph, rule->goals, NULL);
  EACH_REF(symbol, rule->host->symbols) {
    if (is_never_bound(symbol)) continue;
    const Entity *entity = entity_at(rule->graph->entities, symbol->address);
    const Area *area = area_at(rule->host, symbol->address);
    if (entity) {
      bind_entity(rule, symbol, entity);
    } else if (is_in(bound, symbol->address) && area && area->kind != AREA_DATA) {
      // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): what reaches a goal has one
      const char *cause = rule->goal_names.items[origin_in(bound, symbol->address)];
      add_binding(rule, symbol, is_function(symbol) ? BOUND_FUNCTION : BOUND_TABLE,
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
  // In a library with no -dc code and no device variables, every stub is bound for its runtime. So is any
  // function that is handed a stub, or that configures a launch.
  if (has_relocatable_code)
    bind_for_runtime(rule, bound, TAKES_ENTITY | PER_RUNTIME);
  else if (rule->request->may_have_own_runtime && !has_state)
    bind_for_runtime(rule, bound, TAKES_ENTITY | CONFIGURES_LAUNCH);
}

static Leads leads_of(const Rule *rule, NodeSet bound_code) {
  Leads leads = find_leads(
      &(LeadsQuestion){rule->graph, rule->ownership, bound_code, rule->replaceable, rule->private_data});
  NodeSet to_asked = reaching(rule->graph, rule->asked, &rule->replaceable);
  EACH_REF(entry, rule->result.bound.entries) {
    const Bound *bound = entry->value;
    const HostSymbol *symbol = bound->symbol;
    unsigned flags = 0;
    if (bound->kind == BOUND_DATA)
      flags = LISTED_STATE;
    else if (symbol->bind != STB_GLOBAL)
      flags = LISTED_INLINE;
    if (bound->asked) flags |= LISTED_ASKED;
    if (is_in(to_asked, symbol->address)) flags |= LISTED_LEADS_TO_ASKED;
    if (bound->for_runtime) flags |= LISTED_NEEDS_RUNTIME;
    if (bound->kind == BOUND_KERNEL) flags |= LISTED_STUB;
    if (is_preemptible(symbol)) list_symbol(&leads, rule->graph, symbol, flags);
  }
  EACH_REF(symbol, rule->host->symbols) {
    const Entity *entity = is_preemptible(symbol) ? entity_at(rule->graph->entities, symbol->address) : NULL;
    if (entity && !is_own(rule, INDEX_IN(rule->graph->entities, entity)) &&
        !rule->choices[index_of(rule, symbol)])
      list_symbol(&leads, rule->graph, symbol, LISTED_HEADER_ONLY);
  }
  return leads;
}

bool initializer_reaches_device(const CallGraph *graph) {
  Addresses goals = entity_addresses(graph);
  EACH_REF(call, graph->runtime_calls) PUSH(goals, call->address);
  NodeSet set = reaching(graph, goals, NULL);
  return ANY(initializer, graph->initializers, is_in(set, initializer));
}

Bindings apply_rule(const CallGraph *graph, const Ownership *ownership, const BindingRequest *request) {
  Rule rule = {.graph = graph, .host = graph->host, .ownership = ownership, .request = request};
  read_choices(&rule);
  find_own_entities(&rule);
  find_work(&rule);
  decide_data(&rule);
  NodeSet bound_code = reaching(graph, rule.goals, &rule.replaceable);
  bind_code(&rule, bound_code);
  rule.result.leads = leads_of(&rule, bound_code);
  rule.result.initializer_reaches = initializer_reaches_device(graph);
  EACH(node, ownership->graph.nodes) {
    const DeviceSymbol *symbol = &node->symbol;
    rule.result.has_identity |=
        symbol->defined && ownership->units.items[node->module].kind == UNIT_MODULE &&
        (is_state(node) || (symbol->kind == DEVICE_FUNCTION && symbol->address_taken));
  }
  rule.result.applied = true;
  if (!request->shares_image)
    rule.result.following =
        decide_following(&(FollowingQuestion){graph, ownership, request->watching, request->own});
  return rule.result;
}
