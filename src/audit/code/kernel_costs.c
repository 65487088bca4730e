#include "audit/code/kernel_costs.h"

#include "device/names.h"

KernelCosts kernel_costs_in(Units units) {
  Sources sources = {0};
  DeviceSymbols symbols;
  EACH(unit, units)
    if (unit->kind == UNIT_MODULE && read_unit_symbols(unit, UINT64_MAX, &symbols))
      add_source(&sources, module_source(unit->id), symbols);
  KernelCosts costs = {0};
  EACH(unit, units)
    EACH(code, unit->codes) {
      if (unit->kind == UNIT_MODULE || !is_readable_cubin(code)) continue;
      CubinContents cubin = read_cubin_contents(unit->file, code);
      add_kernel_costs(&costs, &cubin, code->arch, &sources);
    }
  return costs;
}
