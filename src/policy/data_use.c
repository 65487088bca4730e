#include "policy/data_use.h"

#include "cuda/runtime_calls.h"
#include "host/addresses.h"
#include "host/trace.h"

enum { DEEPEST_CALL = 5, MOST_WRITES = 64, WORK_LIMIT = 1 << 26 };

// What a call does to global data.
typedef struct {
  Value returned;
  Addresses written, filled; // the variables that it writes; and those of them that the CUDA runtime writes
  uint64_t once;             // the flag that it hands to pthread_once
} Effect;

typedef struct {
  Step step;
  Effect callee; // for a call
} TracedStep;

typedef VECTOR(TracedStep) Steps;

typedef struct {
  const CallGraph *graph;
  const HostCode *host;
  const ImageWork *work;
  Addresses runtime;     // its entry points, sorted
  NodeSet exposing;      // what leads to a call that gives a device variable's address
  Addresses preemptible; // functions, sorted
  Addresses data;        // where the global variables start, sorted
  size_t *symbols;       // one more than their indices
  Effect **effects;      // for each function that has been followed with no global argument
  size_t steps_taken;
  DataUses result;
} Search;

ImageWork find_image_work(const CallGraph *graph, const Ownership *ownership, const bool *counts,
                          const NodeSet *own_barriers, const NodeSet *header_barriers) {
  Addresses state[2] = {0}, kernels[2] = {0}; // by whether the entity is own
  Addresses specific = {0};
  for (size_t i = 0; i < graph->entities.count; i++) {
    const Entity *entity = &graph->entities.items[i];
    EntityTraits traits = ownership->traits[i];
    if (!counts[i]) continue;
    if (traits.stateful) PUSH(state[traits.own], entity->address);
    if (entity->kernel) PUSH(kernels[traits.own], entity->address);
    if (traits.own && (traits.stateful || traits.may_differ)) PUSH(specific, entity->address);
  }
  return (ImageWork){.state = merged(reaching(graph, state[true], own_barriers),
                                     reaching(graph, state[false], header_barriers)),
                     .kernels = merged(reaching(graph, kernels[true], own_barriers),
                                       reaching(graph, kernels[false], header_barriers)),
                     .preparing = reaching(graph, runtime_addresses(graph, PREPARES_KERNEL), NULL),
                     .specific = reaching(graph, specific, own_barriers)};
}

static bool prepares_kernel(const Search *search, uint64_t address) {
  return is_in(search->work->kernels, address) && is_in(search->work->preparing, address);
}

static bool sets_image_up(const Search *search, uint64_t address) {
  return is_in(search->work->state, address) || prepares_kernel(search, address);
}

// One more than the index of the symbol of the global variable that covers `address`, or 0. All memory
// ELSEWHERE counts as one further variable, after the last symbol.
static size_t variable_at(const Search *search, uint64_t address) {
  if (is_elsewhere(address)) return search->host->symbols.count + 1;
  size_t rank = address ? rank_of(search->data, address) : 0;
  size_t found = rank ? search->symbols[rank - 1] : 0;
  if (!found) return 0;
  const HostSymbol *symbol = &search->host->symbols.items[found - 1];
  bool covers =
      address - symbol->address < symbol->size || symbol_outside_areas(search->host, address) == symbol;
  return covers ? found : 0;
}

static DataUse *use_at(const Search *search, uint64_t address) {
  // For no variable this gives a spare entry before the first, which nobody reads.
  return &search->result.uses[variable_at(search, address)] - 1;
}

static bool lists(Addresses addresses, uint64_t address) { return ANY(listed, addresses, listed == address); }

static void note_address(const Search *search, Addresses *list, uint64_t address) {
  if (list->count < MOST_WRITES && variable_at(search, address) && !lists(*list, address))
    PUSH(*list, address);
}

// The step at which a jump inside the function arrives; `steps.count` for any other.
static size_t step_at(Steps steps, uint64_t address) {
  size_t step = COUNT_BEFORE(&address, steps, by_address);
  return step < steps.count && steps.items[step].step.at == address ? step : steps.count;
}

enum { NOT_TAKEN = 1, TAKEN = 2, BOTH_SIDES = 3 }; // of a branch

// Adds the bit `side` to the mark of each step that can be reached from `first` without passing `branch`
// again.
static void mark_side(Steps steps, size_t branch, size_t first, unsigned char side, unsigned char *marks) {
  VECTOR(size_t) waiting = {0};
  PUSH(waiting, first);
  while (waiting.count)
    for (size_t i = waiting.items[--waiting.count]; i < steps.count && i != branch && !(marks[i] & side);
         i++) {
      const Step *step = &steps.items[i].step;
      marks[i] |= side;
      if (step->flow == FLOW_BRANCH || step->flow == FLOW_JUMP) PUSH(waiting, step_at(steps, step->named));
      if (step->flow == FLOW_JUMP || step->flow == FLOW_RETURN) break;
    }
  release(waiting.items);
}

static bool share_a_function(const char *a, const char *b) {
  const char *x = local_static_scope(a), *y = local_static_scope(b), *end = x ? strrchr(x, 'E') : NULL;
  return end && y && !strncmp(x, y, (size_t)(end + 1 - x));
}

// `effect` happens on only one side of the guard's test. A variable that it sets must be shared or private as
// the guard is, or one library would find the flag set and the variable empty. That is assumed for handles
// that the runtime fills in, and for statics of the guard's own function.
static void note_set_under(const Search *search, size_t guard, const Effect *effect) {
  const HostSymbol *symbols = search->host->symbols.items;
  if (guard > search->host->symbols.count) return;
  EACH(address, effect->written) {
    if (is_elsewhere(address)) continue;
    size_t variable = variable_at(search, address);
    DataUse *use = use_at(search, address);
    bool belongs = lists(effect->filled, address) ||
                   share_a_function(symbols[guard - 1].name, symbols[variable - 1].name);
    if (belongs && variable != guard && (!use->set_under || !search->result.uses[guard - 1].guards_image))
      use->set_under = guard;
  }
}

// The function is remembered because it may reach the variable through an accessor, and so not be among its
// users in the call graph.
static void note_guard(DataUse *use, uint64_t function) {
  use->guards_image = true;
  if (!lists(use->decided_in, function)) PUSH(use->decided_in, function);
}

static void note_address_holder(DataUse *use, uint64_t function) {
  use->holds_address = true;
  if (!lists(use->decided_in, function)) PUSH(use->decided_in, function);
}

static void note_guarded(Search *search, size_t guard, uint64_t function, uint64_t work) {
  const HostSymbols *symbols = &search->host->symbols;
  PUSH(search->result.guarded,
       (GuardedWork){guard > symbols->count ? NULL : &symbols->items[guard - 1], function, work});
}

// Decides whether a branch on a global variable guards an image's set-up: it does if the two sides differ in
// such work. An optimizer may copy the code after the `if` into both sides, so it is not enough that one side
// has some. The sides are compared by the sum of the addresses that they name.
static void judge_branch(Search *search, uint64_t function, Steps steps, size_t branch,
                         unsigned char *marks) {
  memset(marks, 0, steps.count);
  uint64_t set_up[BOTH_SIDES] = {0}, specific[BOTH_SIDES] = {0};
  mark_side(steps, branch, branch + 1, NOT_TAKEN, marks);
  mark_side(steps, branch, step_at(steps, steps.items[branch].step.named), TAKEN, marks);
  marks[branch] = TAKEN; // it may itself be a tail call
  bool has_kernel = is_in(search->work->kernels, function);
  for (size_t i = 0; i < steps.count; i++) {
    uint64_t named = steps.items[i].step.named;
    if (!named || marks[i] == BOTH_SIDES || step_at(steps, named) != steps.count) continue;
    if (is_in(search->work->state, named) || (has_kernel && is_in(search->work->preparing, named)))
      set_up[marks[i]] += named;
    if (is_in(search->work->specific, named)) specific[marks[i]] += named;
  }
  size_t guard = variable_at(search, steps.items[branch].step.tested);
  DataUse *use = &search->result.uses[guard - 1];
  bool guards_set_up = set_up[NOT_TAKEN] != set_up[TAKEN];
  if (guards_set_up) note_guard(use, function);
  use->guards_other |= !guards_set_up && specific[NOT_TAKEN] == specific[TAKEN];
  for (size_t i = 0; i < steps.count; i++) {
    if (marks[i] != NOT_TAKEN && marks[i] != TAKEN) continue;
    uint64_t written = steps.items[i].step.written, named = steps.items[i].step.named;
    if (guards_set_up && named && step_at(steps, named) == steps.count && is_in(search->work->state, named))
      note_guarded(search, guard, function, named);
    if (variable_at(search, written)) note_set_under(search, guard, &(Effect){.written = {&written, 1, 0}});
    note_set_under(search, guard, &steps.items[i].callee);
  }
}

static void judge_branches(Search *search, uint64_t function, Steps steps, const Effect *effect) {
  unsigned char *marks = allocate(steps.count, 1);
  for (size_t i = 0; i < steps.count && search->steps_taken < WORK_LIMIT; i++) {
    uint64_t tested = steps.items[i].step.tested;
    // A guard is normally written by the function that tests it. But the compiler may move the rare side into
    // a function of its own (NAME.cold), and the write is then out of sight.
    bool is_cut_off = step_at(steps, steps.items[i].step.named) == steps.count &&
                      (is_elsewhere(tested) || symbol_outside_areas(search->host, tested));
    if (!tested || !(lists(effect->written, tested) || is_cut_off)) continue;
    search->steps_taken += steps.count;
    judge_branch(search, function, steps, i, marks);
  }
}

static Effect effect_of(Search *search, uint64_t function, uint64_t argument, int depth);

// The last of `steps` calls pthread_once on `flag`. std::call_once passes the user's function indirectly, so
// every function whose address was taken since the previous such call counts as guarded by the flag.
// DEEPEST_CALL bounds the recursion.
static void judge_call_once(Search *search, uint64_t function, Steps steps, uint64_t flag, int depth) {
  DataUse *use = use_at(search, flag);
  for (size_t i = steps.count; i--;) {
    uint64_t handed = steps.items[i].step.named;
    if (steps.items[i].callee.once && i + 1 < steps.count) break; // the rest is for an earlier flag
    if (steps.items[i].step.flow != FLOW_NEXT || !has_address(search->host->starts, handed) ||
        entity_at(search->graph->entities, handed))
      continue;
    if (sets_image_up(search, handed)) note_guard(use, function);
    if (is_in(search->work->state, handed)) note_guarded(search, variable_at(search, flag), function, handed);
    Effect effect = effect_of(search, handed, 0, depth + 1);
    note_set_under(search, variable_at(search, flag), &effect);
  }
  use->guards_other |= !use->guards_image;
}

static void note_step(const Search *search, uint64_t function, const Step *step) {
  if (!step->written) return;
  DataUse *use = use_at(search, step->written);
  use->counted |= step->stored.kind == CONTENTS && step->stored.address == step->written;
  const Entity *stored =
      step->stored.kind == ADDRESS ? entity_at(search->graph->entities, step->stored.address) : NULL;
  if (stored) note_address_holder(use, function);
}

// If this is a call such as cudaGetSymbolAddress(&pointer, variable), the variable's shadow; else 0.
static uint64_t variable_exposed_by(const Search *search, const Trace *trace, uint64_t callee) {
  const Entity *entity = entity_at(search->graph->entities, address_argument(trace, 1));
  return entity && !entity->kernel && is_in(search->exposing, callee) ? entity->address : 0;
}

// The function has asked for a device variable's address, and `stores` are the globals that it wrote
// afterwards. The address usually passes through a local variable, where the trace loses it. So each of those
// globals that is large enough is taken to hold it, and the function to return it.
static void note_exposure(const Search *search, uint64_t function, Effect *effect, Addresses stores,
                          uint64_t shadow) {
  EACH(address, stores) {
    size_t variable = variable_at(search, address);
    if (variable <= search->host->symbols.count &&
        search->host->symbols.items[variable - 1].size >= sizeof(void *) && !use_at(search, address)->counted)
      note_address_holder(use_at(search, address), function);
  }
  if (!effect->returned.kind) effect->returned = (Value){ADDRESS, shadow};
}

static bool is_named_contents(const Search *search, Value value) {
  return value.kind == CONTENTS && variable_at(search, value.address);
}

// Whether a call may reach another file's code. A pointer that it returns may then be the same for every
// library.
static bool may_run_elsewhere(const Search *search, uint64_t function) {
  const HostSymbol *import = symbol_outside_areas(search->host, function);
  if (import)
    return !is_allocator(import->name) && !is_runtime_call(import->name) && !starts_with(import->name, "__");
  return has_address(search->preemptible, function);
}

// Traces one function and its callees. `argument` is the global variable whose address is its first argument,
// or 0.
static Effect follow(Search *search, uint64_t function, uint64_t argument, int depth) {
  const Processor *processor = search->host->processor;
  Trace trace = start_trace(search->host, function);
  trace.shared = search->data;
  if (argument) trace.registers[processor->arguments[0]] = (Value){ADDRESS, argument};
  uint64_t size = trace.rest.size;
  bool matters = sets_image_up(search, function) || is_in(search->work->specific, function);
  Effect effect = {0};
  Steps steps = {0};
  uint64_t exposed = 0;
  Addresses stores = {0}; // the globals that have been written since `exposed` was set
  for (Step step; take_step(&trace, &step); search->steps_taken++) {
    if (matters) PUSH(steps, (TracedStep){.step = step});
    note_step(search, function, &step);
    note_address(search, &effect.written, step.written);
    if (exposed) note_address(search, &stores, step.written);
    if (step.flow == FLOW_RETURN && !effect.returned.kind)
      effect.returned = trace.registers[processor->returned];
    bool is_tail_call = step.flow == FLOW_JUMP && step.named - function >= size;
    if (!step.named || (step.flow != FLOW_CALL && !is_tail_call)) continue;

    uint64_t passed = address_argument(&trace, 0);
    uint64_t newly_exposed = variable_exposed_by(search, &trace, step.named);
    if (newly_exposed) {
      exposed = newly_exposed;
      note_address(search, &stores, passed);
    }
    Effect inner = effect_of(search, step.named, variable_at(search, passed) ? passed : 0, depth + 1);
    if (inner.returned.kind != ADDRESS && !is_named_contents(search, inner.returned) &&
        may_run_elsewhere(search, step.named))
      inner.returned = (Value){ADDRESS, ELSEWHERE};
    if (inner.returned.kind && is_tail_call) effect.returned = inner.returned;
    if (inner.returned.kind && !is_tail_call) trace.returned = inner.returned;
    EACH(address, inner.written) note_address(search, &effect.written, address);
    EACH(address, inner.filled) note_address(search, &effect.filled, address);
    if (matters) LAST(steps).callee = inner;
    if (!inner.once) continue;
    if (inner.once == argument) effect.once = argument;
    if (matters && inner.once == argument && sets_image_up(search, function)) {
      note_guard(use_at(search, argument), function);
      note_guarded(search, variable_at(search, argument), function, function);
    }
    if (matters) judge_call_once(search, function, steps, inner.once, depth);
  }
  if (exposed) note_exposure(search, function, &effect, stores, exposed);
  judge_branches(search, function, steps, &effect);
  release(steps.items);
  return effect;
}

static Effect effect_of_import(const Search *search, const char *name, uint64_t argument) {
  Effect effect = {.once = same(name, "pthread_once") ? argument : 0};
  if (argument && same(name, "__cxa_guard_acquire")) {
    effect.returned = (Value){CONTENTS, argument};
    note_address(search, &effect.written, argument);
  }
  return effect;
}

static Effect effect_of(Search *search, uint64_t function, uint64_t argument, int depth) {
  Effect effect = {0};
  if (has_address(search->runtime, function)) {
    note_address(search, &effect.written, argument);
    note_address(search, &effect.filled, argument);
    return effect;
  }
  const HostSymbol *import = symbol_outside_areas(search->host, function);
  if (import) return effect_of_import(search, import->name, argument);
  if (depth > DEEPEST_CALL || search->steps_taken > WORK_LIMIT ||
      !has_address(search->host->starts, function))
    return effect;
  if (argument) return follow(search, function, argument, depth);
  Effect **known = &search->effects[rank_of(search->host->starts, function)];
  if (!*known || !depth) {
    *known = NEW(Effect); // what a recursive call sees
    effect = follow(search, function, 0, depth);
    **known = effect;
  }
  return **known;
}

static void list_variables(Search *search) {
  const HostCode *host = search->host;
  EACH_REF(symbol, host->symbols)
    if (is_variable(host, symbol)) PUSH(search->data, symbol->address);
  sort_addresses(&search->data);
  search->symbols = allocate(search->data.count, sizeof(size_t));
  EACH_REF(symbol, host->symbols)
    if (is_variable(host, symbol) && !entity_at(search->graph->entities, symbol->address))
      search->symbols[rank_of(search->data, symbol->address) - 1] = INDEX_IN(host->symbols, symbol) + 1;
}

DataUses find_data_uses(const CallGraph *graph, const ImageWork *work, Addresses more) {
  const HostCode *host = graph->host;
  Search search = {.graph = graph,
                   .host = host,
                   .work = work,
                   .runtime = runtime_functions(graph),
                   .exposing = reaching(graph, runtime_addresses(graph, EXPOSES_VARIABLE), NULL),
                   .effects = allocate(host->starts.count + 1, sizeof(Effect *)),
                   .result.uses = (DataUse *)allocate(host->symbols.count + 2, sizeof(DataUse)) + 1};

  EACH_REF(symbol, host->symbols)
    if (is_function(symbol) && is_preemptible(symbol) && !is_cudaseps(symbol->name))
      PUSH(search.preemptible, symbol->address);
  sort_addresses(&search.preemptible);
  list_variables(&search);
  EACH(function, host->starts)
    if (sets_image_up(&search, function)) effect_of(&search, function, 0, 0);
  EACH(function, more)
    if (!sets_image_up(&search, function)) effect_of(&search, function, 0, 0);
  return search.result;
}
