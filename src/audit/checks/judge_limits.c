// The limits of the GPU that separate compilation runs into: registers, the constant bank and the stack.
#include "audit/checks/judge.h"

#include "analysis/costs.h"
#include "analysis/limits.h"

// A device link of PTX alone leaves the real link to the driver, so nvlink has not reported undefined
// symbols.
static void judge_ptx_alone(Findings *findings, const Loaded *file) {
  bool has_image = false;
  EACH_REF(unit, file->binary->code.units) {
    if (unit->kind == UNIT_IMAGE && unit->codes.count) return;
    has_image |= unit->kind == UNIT_IMAGE;
  }
  if (!has_image || file->joined.count || section_named(file->binary->elf, COPIES_SECTION)) return;
  Modules modules = MAP_REF(Modules, call, file->received, (const Module *)call->module);
  EACH_REF(each, unresolved_in_use(modules))
    add_finding(findings, UNRESOLVED_PTX,
                format("%s of %s needs device symbols that its device link lacks",
                       module_source(each->user->id), file->name),
                file->name, NULL, each->symbol);
}

static bool has_any_unknown_stack(Units units) {
  bool found = false;
  EACH_REF(unit, units)
    EACH_REF(code, unit->codes) {
      if (found || unit->kind != UNIT_IMAGE || !is_readable_cubin(code) ||
          (code->packing && code->size > UNPACKING_LIMIT))
        continue;
      CubinContents cubin = read_cubin_contents(unit->file, code);
      found = has_unknown_stack(&cubin);
    }
  return found;
}

void judge_limits(Findings *findings, const Loaded *file, const Criteria *criteria) {
  if (is_from_nvidia(file->name)) return;
  if (!criteria->open_ended) judge_ptx_alone(findings, file);
  if (criteria->faults_only) return;
  Units units = file->binary->code.units;
  EACH_REF(unit, units)
    if (unit->kind == UNIT_MODULE && has_lost_setmaxnreg(unit))
      add_finding(findings, LOST_SETMAXNREG,
                  format("ptxas dropped setmaxnreg from %s of %s", module_source(unit->id), file->name),
                  file->name, NULL, NULL);
  KernelCosts costs = has_any_unknown_stack(units) ? kernel_costs_in(units) : (KernelCosts){0};
  EACH_REF(cost, costs)
    if (cost->stack_cause)
      add_finding(
          findings, UNKNOWN_STACK_SIZE,
          format("%s has kernels whose stack cannot be known: %s", file->name, stack_cause_text(cost)),
          file->name, NULL, cost->kernel.name);
}

static const Module *code_of(const Process *process, const JoinedModule *module) {
  EACH(file, process->files)
    EACH(joined, file->joined)
      EACH_REF(unit, file->binary->code.units)
        if (joined == module->file && same(unit->id, module->id)) return unit;
  return NULL;
}

static bool is_stored(const Process *process, const JoinedImage *image) {
  return ANY(file, process->files, stores_image_with(file->binary->elf, image->key));
}

// The records tell which modules call each other, so that only those are unpacked.
static bool calls_or_is_called(const JoinedModule *module, const Table *needed) {
  EACH_SYMBOL(symbol, module)
    if (!(symbol->flags & SYMBOL_HAS_HOST_SIDE) && table_has(needed, symbol->name)) return true;
  return false;
}

// nvlink has checked the limits of a stored image. Any other is linked by the driver, which fails only at run
// time.
void judge_joined_limits(Findings *findings, const Process *process, const JoinedImage *image) {
  if (!image->module_count || is_stored(process, image)) return;
  Table needed = {0};
  uint64_t constants = 0;
  for (size_t i = 0; i < image->module_count; i++) {
    EACH_SYMBOL(symbol, image->modules[i])
      if (!(symbol->flags & SYMBOL_DEFINED)) table_add(&needed, symbol->name, NULL);
    EACH_VARIABLE(variable, image->modules[i])
      if (variable->flags & VARIABLE_IS_CONSTANT) constants += variable->size;
  }
  Modules all = {0}, calling = {0};
  for (size_t i = 0; i < image->module_count; i++) {
    const Module *module = code_of(process, image->modules[i]);
    if (module) PUSH(all, module);
    if (module && calls_or_is_called(image->modules[i], &needed)) PUSH(calling, module);
  }
  const char *name = image->modules[image->module_count - 1]->file->name;
  const char *excess = register_excess(calling);
  if (excess) add_finding(findings, REGISTER_LIMIT, excess, name, NULL, NULL);
  excess = constants > CONSTANT_BANK_SIZE ? constant_excess(all) : NULL;
  if (excess) add_finding(findings, CONSTANT_BANK, excess, name, NULL, NULL);
}
