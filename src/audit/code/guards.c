#include "audit/code/guards.h"

#include "audit/code/addresses.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"
#include <string.h>

enum { DEEPEST_CALL = 5, MOST_WRITES = 64, WORK_LIMIT = 1 << 26 };

// What a call does to shared data.
typedef struct {
  Value returned;
  Addresses written;
  uint64_t once; // the flag that it hands to pthread_once
} Effect;

typedef VECTOR(Step) Steps;

typedef struct {
  const CallGraph *graph;
  const Binary *binary;
  Reaching state;   // what leads to a device variable, or to a kernel that might set one
  Addresses shared; // where the symbols of shared data start, sorted
  size_t *symbols;  // their indices
  Effect **effects; // for each function that has been followed with no shared argument
  size_t work;      // instructions looked at
  bool *guards;
} Search;

bool is_host_state(const Binary *binary, size_t index) {
  const Symbol *symbol = &binary->symbols.items[index];
  const char *name = symbol->name, *version = binary->versions[index];
  if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || is_vtable(name) ||
      is_type_information(name) || is_registration_symbol(name) ||
      (version && MATCHES_ONE_OF(version, "GLIBC*", "CXXABI*")))
    return false;
  const Section *section = &binary->elf->sections.items[symbol->section];
  return !symbol->defined ||
         (section->header.sh_flags & SHF_WRITE && !starts_with(section->name, ".data.rel.ro"));
}

// The index of the shared symbol that holds `address`, or 0.
static size_t shared_symbol_at(const Search *search, uint64_t address) {
  size_t rank = rank_of(search->shared, address), index = rank ? search->symbols[rank - 1] : 0;
  if (!index) return 0;
  bool inside = address - search->shared.items[rank - 1] < search->binary->symbols.items[index].size;
  return inside ||
                 symbol_with_made_up_address(search->binary, address) == &search->binary->symbols.items[index]
             ? index
             : 0;
}

static bool lists(Addresses addresses, uint64_t address) {
  EACH(listed, addresses)
    if (*listed == address) return true;
  return false;
}

static void note_write(const Search *search, Effect *effect, uint64_t address) {
  if (address && effect->written.count < MOST_WRITES && shared_symbol_at(search, address) &&
      !lists(effect->written, address))
    PUSH(effect->written, address);
}

// The step at which a jump inside the function arrives; `steps.count` for any other.
static size_t step_at(Steps steps, uint64_t address) {
  size_t low = 0, high = steps.count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (steps.items[middle].at == address) return middle;
    if (steps.items[middle].at < address)
      low = middle + 1;
    else
      high = middle;
  }
  return steps.count;
}

// Adds `side` to the mark of each step that can follow `first` before `branch` comes again.
static void mark_side(Steps steps, size_t branch, size_t first, unsigned char side, unsigned char *marks) {
  VECTOR(size_t) waiting = {0};
  PUSH(waiting, first);
  while (waiting.count)
    for (size_t i = waiting.items[--waiting.count]; i < steps.count && i != branch && !(marks[i] & side);
         i++) {
      const Step *step = &steps.items[i];
      marks[i] |= side;
      if (step->flow == FLOW_BRANCH || step->flow == FLOW_JUMP) PUSH(waiting, step_at(steps, step->named));
      if (step->flow == FLOW_JUMP || step->flow == FLOW_RETURN) break;
    }
}

// An optimizer may copy what follows the branch into both sides, so their device work is compared.
static bool decides_device_work(const Search *search, Steps steps, size_t branch) {
  void *mark = mark_memory();
  unsigned char *marks = allocate(steps.count, 1);
  uint64_t taken = steps.items[branch].named, work[4] = {0};
  mark_side(steps, branch, branch + 1, 1, marks);
  mark_side(steps, branch, step_at(steps, taken), 2, marks);
  marks[branch] = 2; // it may itself be a tail call
  for (size_t i = 0; i < steps.count; i++) {
    uint64_t named = steps.items[i].named;
    if (named && reaches(search->state, named) && step_at(steps, named) == steps.count)
      work[marks[i]] += named;
  }
  release_since(mark);
  return work[1] != work[2];
}

static void find_tests(Search *search, Steps steps, const Effect *effect) {
  for (size_t i = 0; i < steps.count && search->work < WORK_LIMIT; i++) {
    uint64_t tested = steps.items[i].tested;
    if (!tested || !lists(effect->written, tested)) continue;
    search->work += steps.count;
    if (decides_device_work(search, steps, i)) search->guards[shared_symbol_at(search, tested)] = true;
  }
}

// std::call_once hands over a function. Where it is inlined, that is among the addresses taken.
static bool hands_over_device_work(const Search *search, Steps steps) {
  EACH(step, steps)
    if (step->flow == FLOW_NEXT && has_address(search->graph->host->starts, step->named) &&
        reaches(search->state, step->named) && !entity_at(search->graph->entities, step->named))
      return true;
  return false;
}

static Effect effect_of(Search *search, uint64_t function, uint64_t argument, int depth);

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_CALL bounds it
static Effect follow(Search *search, uint64_t function, uint64_t argument, int depth) {
  const Processor *processor = search->binary->processor;
  Trace trace = start_trace(search->graph->host, function);
  if (argument) trace.registers[processor->arguments[0]] = (Value){ADDRESS, argument};
  uint64_t size = trace.rest.size;
  bool matters = reaches(search->state, function);
  Effect effect = {0};
  Steps steps = {0};
  for (Step step; take_step(&trace, &step); search->work++) {
    if (matters) PUSH(steps, step);
    note_write(search, &effect, step.written);
    if (step.flow == FLOW_RETURN && !effect.returned.kind)
      effect.returned = trace.registers[processor->returned];
    bool calls = step.flow == FLOW_CALL || (step.flow == FLOW_JUMP && step.named - function >= size);
    if (!calls || !step.named) continue;
    uint64_t passed = address_argument(&trace, 0);
    Effect inner = effect_of(search, step.named, shared_symbol_at(search, passed) ? passed : 0, depth + 1);
    if (inner.returned.kind) *(step.flow == FLOW_CALL ? &trace.returned : &effect.returned) = inner.returned;
    EACH(address, inner.written) note_write(search, &effect, *address);
    if (!inner.once) continue;
    if (matters && (inner.once == argument || hands_over_device_work(search, steps)))
      search->guards[shared_symbol_at(search, inner.once)] = true;
    if (inner.once == argument) effect.once = argument;
  }
  find_tests(search, steps, &effect);
  return effect;
}

// NOLINTNEXTLINE(misc-no-recursion)
static Effect effect_of(Search *search, uint64_t function, uint64_t argument, int depth) {
  Effect effect = {0};
  const Symbol *import = symbol_with_made_up_address(search->binary, function);
  if (import && same(import->name, "pthread_once")) effect.once = argument;
  if (import && argument && same(import->name, "__cxa_guard_acquire")) {
    effect.returned = (Value){CONTENTS, argument};
    note_write(search, &effect, argument);
  }
  Addresses starts = search->graph->host->starts;
  if (import || depth > DEEPEST_CALL || search->work > WORK_LIMIT || !has_address(starts, function))
    return effect;
  if (argument) return follow(search, function, argument, depth);
  Effect **known = &search->effects[rank_of(starts, function)];
  if (!*known || !depth) {
    *known = NEW(Effect); // what a recursive call sees
    effect = follow(search, function, 0, depth);
    **known = effect;
  }
  return **known;
}

// Without variables an image has no state. CUB's empty kernel is only ever asked for its version.
static Addresses state_addresses(const CallGraph *graph) {
  Addresses addresses = {0};
  EACH(entity, graph->entities)
    if (!entity->kernel) PUSH(addresses, entity->address);
  EACH(entity, graph->entities)
    if (addresses.count && entity->kernel && !strstr(entity->name, "11EmptyKernel"))
      PUSH(addresses, entity->address);
  return addresses;
}

static void list_shared_data(Search *search) {
  const Binary *binary = search->binary;
  for (size_t i = 1; i < binary->symbols.count; i++)
    if (is_host_state(binary, i)) PUSH(search->shared, address_of_symbol(binary, i));
  sort_addresses(&search->shared);
  search->symbols = allocate(search->shared.count, sizeof(size_t));
  for (size_t i = 1; i < binary->symbols.count; i++) {
    uint64_t address = address_of_symbol(binary, i);
    bool sized = binary->symbols.items[i].size || !binary->symbols.items[i].defined; // `__bss_start` is not
    if (sized && is_host_state(binary, i) && !entity_at(search->graph->entities, address))
      search->symbols[rank_of(search->shared, address) - 1] = i;
  }
}

bool *find_guards(const CallGraph *graph) {
  const Binary *binary = graph->host->binary;
  Search search = {
      .graph = graph,
      .binary = binary,
      .state = reaching(graph, state_addresses(graph)),
      .effects = allocate(graph->host->starts.count + 1, sizeof(Effect *)),
      .guards = allocate(binary->symbols.count + 1, sizeof(bool)),
  };
  list_shared_data(&search);
  EACH(function, graph->host->starts)
    if (reaches(search.state, *function)) effect_of(&search, *function, 0, 0);
  return search.guards;
}
