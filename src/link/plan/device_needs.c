// Which further modules a link's device code refers to. ld cannot tell: a kernel's calls leave no trace in
// the host's symbols.
#include "link/plan/planner.h"

#include "device/names.h"

typedef struct {
  Table defined;
  Strings referred;
} Needs;

// The candidates' code is read only as far as it takes to find a name.
typedef struct {
  Candidates candidates;
  DeviceSymbols *symbols; // of each
  size_t read;            // how many have been
  Table providers;        // name -> Candidate
  bool met_unreadable;    // a candidate with an object of its own has code that cannot be read
} Search;

static void add_symbols(Needs *needs, DeviceSymbols symbols) {
  EACH_REF(symbol, symbols) {
    if (symbol->defined && symbol->external) table_add(&needs->defined, symbol->name, NULL);
    if (!symbol->defined && !symbol->weak && symbol->kind != DEVICE_SHARED)
      PUSH(needs->referred, symbol->name);
  }
}

static const Candidate *provider_of(Search *search, const char *name) {
  for (; !table_has(&search->providers, name) && search->read < search->candidates.count; search->read++) {
    const Candidate *candidate = &search->candidates.items[search->read];
    // Archives such as static cuFFT's do define names that look like the toolkit's own. Shared libraries come
    // last among the candidates, and are not worth unpacking for such a name.
    if (!candidate->input && is_supplied_by_toolkit(name)) break;
    DeviceSymbols *symbols = &search->symbols[search->read];
    search->met_unreadable |= !read_module_symbols(candidate->module, symbols) && candidate->input;
    EACH_REF(symbol, *symbols)
      if (symbol->defined && symbol->external) table_add(&search->providers, symbol->name, candidate);
  }
  return table_get(&search->providers, name);
}

bool find_needed_candidates(const Plan *plan, Modules modules, Candidates candidates, Candidates *needed) {
  *needed = (Candidates){0};
  if (!candidates.count) return true;
  Needs needs = {0};
  EACH(module, modules) {
    DeviceSymbols symbols;
    if (!read_module_symbols(module, &symbols)) return false;
    add_symbols(&needs, symbols);
  }
  Search search = {.candidates = candidates, .symbols = allocate(candidates.count, sizeof(DeviceSymbols))};
  for (size_t i = 0; i < needs.referred.count && !search.met_unreadable; i++) {
    const char *name = needs.referred.items[i];
    const Candidate *candidate = table_has(&needs.defined, name) || supplier_of(&plan->suppliers, name)
                                     ? NULL
                                     : provider_of(&search, name);
    if (!candidate) continue;
    PUSH(*needed, *candidate);
    add_symbols(&needs, search.symbols[candidate - candidates.items]);
  }
  return !search.met_unreadable;
}
