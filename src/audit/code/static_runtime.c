#include "audit/code/static_runtime.h"

#include "host/addresses.h"

// Fewer functions than this could match by chance. Every release has over a thousand.
enum { FEWEST_FUNCTIONS = 200 };

struct KnownRuntime {
  const CallGraph *graph; // of the file in which it was seen
  bool has_symbols;       // with a symbol table, more entry points are known by name
  size_t first, last;     // its first and last entry point, as indices into that file's function starts
  bool *is_inert;         // by such an index: the function is the runtime's, and leads to nothing of interest
};

static bool has_symbol_table(const CallGraph *graph) {
  return section_of_type(graph->host->binary->elf, SHT_SYMTAB);
}

// The entry points that lie in the file itself, sorted.
static Addresses entry_points_in(const CallGraph *graph) {
  return FILTER(Addresses, entry, runtime_functions(graph), has_address(graph->host->starts, entry));
}

// All that leads, by one step or more, to an entry point, a kernel, a device variable or an exported symbol.
static NodeSet leading_to_interest(const CallGraph *graph, Addresses entry_points) {
  Addresses goals = entity_addresses(graph), users = {0};
  PUSH_ALL(goals, entry_points);
  EACH_REF(symbol, graph->host->symbols)
    if (symbol->defined) PUSH(goals, symbol->address);
  EACH(goal, goals) PUSH_ALL(users, users_of(graph, goal));
  return reaching(graph, users, NULL);
}

// The runtime's functions are those that its entry points reach, and the unused ones that lie between those.
static bool *inert_functions(const CallGraph *graph, Addresses entry_points) {
  Addresses starts = graph->host->starts;
  NodeSet in_runtime = reached(graph, entry_points, NULL), needed = leading_to_interest(graph, entry_points);
  bool *is_inert = allocate(starts.count, sizeof *is_inert);
  size_t previous = SIZE_MAX; // the latest reached function, unless the user's code has come since
  for (size_t i = 0; i < starts.count; i++) {
    bool is_needed = is_in(needed, starts.items[i]);
    if (!is_in(in_runtime, starts.items[i])) {
      if (is_needed) previous = SIZE_MAX;
      continue;
    }
    if (previous != SIZE_MAX)
      for (size_t unused = previous + 1; unused < i; unused++) is_inert[unused] = true;
    is_inert[i] = !is_needed;
    previous = i;
  }
  return is_inert;
}

void learn_runtime(KnownRuntimes *known, const CallGraph *graph) {
  Addresses starts = graph->host->starts, entry_points = entry_points_in(graph);
  if (entry_points.count < FEWEST_FUNCTIONS) return;
  // In a stripped file, a function of the user's passes for an entry point if it has one's name as a string.
  // So the bounds are taken well inside the run of entry points.
  size_t margin = entry_points.count / 4;
  KnownRuntime *runtime = NEW(KnownRuntime);
  *runtime = (KnownRuntime){.graph = graph,
                            .has_symbols = has_symbol_table(graph),
                            .first = rank_of(starts, entry_points.items[margin]) - 1,
                            .last = rank_of(starts, entry_points.items[entry_points.count - margin]) - 1,
                            .is_inert = inert_functions(graph, entry_points)};
  PUSH(*known, runtime);
}

// The known file's functions `first` to `last`, which another file has too, `shift` bytes further on.
typedef struct {
  size_t first, last;
  uint64_t shift;
} Match;

// Compares the known functions with those of another file, given that the one at `place` there is the known
// `first`. Goes outwards for as long as they lie at the same distances.
static Match match_at(const KnownRuntime *runtime, Addresses starts, size_t place) {
  Addresses known = runtime->graph->host->starts;
  Match match = {runtime->first, runtime->first, starts.items[place] - known.items[runtime->first]};
  for (size_t i = place + 1; i < starts.count && match.last + 1 < known.count; i++, match.last++)
    if (starts.items[i] != known.items[match.last + 1] + match.shift) break;
  if (match.last < runtime->last) return match;
  for (size_t i = place; i && match.first; i--, match.first--)
    if (starts.items[i - 1] != known.items[match.first - 1] + match.shift) break;
  return match;
}

static void apply_match(const KnownRuntime *runtime, Match match, CallGraph *graph) {
  Addresses known = runtime->graph->host->starts;
  // The last one's size has not been compared.
  for (size_t i = match.first; i < match.last; i++)
    if (runtime->is_inert[i]) PUSH(graph->passed_over, known.items[i] + match.shift);
  EACH_REF(call, runtime->graph->runtime_calls)
    if (has_address(graph->passed_over, call->address + match.shift))
      PUSH(graph->passed_over_calls, (RuntimeCall){call->name, call->address + match.shift});
}

bool pass_over_runtime(const KnownRuntimes *known, CallGraph *graph) {
  Addresses starts = graph->host->starts;
  EACH(runtime, *known) {
    if (runtime->has_symbols != has_symbol_table(graph)) continue;
    for (size_t place = 0; place < starts.count; place++) {
      Match match = match_at(runtime, starts, place);
      if (match.last < runtime->last) continue;
      apply_match(runtime, match, graph);
      return true;
    }
  }
  return false;
}
