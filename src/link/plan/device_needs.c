#include "link/plan/device_needs.h"

#include "base/memory.h"

typedef struct {
  Table defined;
  Strings referred;
} Needs;

static void add_symbols(Needs *needs, DeviceSymbols symbols) {
  EACH(symbol, symbols) {
    if (!symbol->defined)
      PUSH(needs->referred, symbol->name);
    else if (symbol->external)
      table_add(&needs->defined, symbol->name, NULL);
  }
}

bool find_needed_candidates(Modules modules, Candidates candidates, Candidates *needed) {
  *needed = (Candidates){0};
  if (!candidates.count) return true;
  Needs needs = {0};
  EACH(module, modules) {
    DeviceSymbols symbols = {0};
    if (!read_module_symbols(*module, &symbols)) return false;
    add_symbols(&needs, symbols);
  }
  bool lacks_something = false;
  EACH(name, needs.referred) lacks_something |= !table_has(&needs.defined, *name);
  if (!lacks_something) return true;

  Table providers = {0}; // name -> Candidate
  DeviceSymbols *provided = allocate(candidates.count, sizeof *provided);
  EACH(candidate, candidates) {
    DeviceSymbols *symbols = &provided[candidate - candidates.items];
    if (!read_module_symbols(candidate->module, symbols)) return false;
    EACH(symbol, *symbols)
      if (symbol->defined && symbol->external) table_add(&providers, symbol->name, candidate);
  }
  for (size_t i = 0; i < needs.referred.count; i++) {
    const char *name = needs.referred.items[i];
    const Candidate *candidate = table_has(&needs.defined, name) ? NULL : table_get(&providers, name);
    if (!candidate) continue;
    PUSH(*needed, *candidate);
    add_symbols(&needs, provided[candidate - candidates.items]);
  }
  return true;
}
