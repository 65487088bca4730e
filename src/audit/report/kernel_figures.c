#include "audit/report/kernel_figures.h"

#include "audit/report/output.h"

const char *const figure_names[FIGURES] = {"registers", "stack", "shared", "constant"};

uint64_t figure_of(const KernelSurvey *kernel, Figure which) {
  const Resources *all = &kernel->cost.figures;
  if (kernel->basis == FIGURES_UNKNOWN || (which == STACK && all->stack == UNKNOWN_STACK))
    return UNKNOWN_FIGURE;
  const uint64_t figures[] = {all->registers, all->stack, all->shared, all->constant};
  return figures[which];
}

const char *figure_text(const KernelSurvey *kernel, Figure which) {
  uint64_t figure = figure_of(kernel, which);
  return figure == UNKNOWN_FIGURE ? "unknown" : format("%" PRIu64, figure);
}

const char *figures_as_json(const KernelSurvey *kernel) {
  Strings fields = {0};
  for (Figure which = 0; which < FIGURES; which++) {
    const char *value = figure_of(kernel, which) == UNKNOWN_FIGURE ? "null" : figure_text(kernel, which);
    PUSH(fields, format("\"%s\": %s", figure_names[which], value));
  }
  return join(fields, ", ");
}

Chain chain_for(const KernelSurvey *kernel, Figure which) {
  const KernelCost *cost = &kernel->cost;
  // With no machine code, nothing says which function needs the most registers or stack.
  if (kernel->basis == FIGURES_UNKNOWN && (which == REGISTERS || which == STACK)) return (Chain){0};
  const Chain chains[] = {cost->to_registers, cost->to_stack, cost->to_shared, cost->to_constant};
  return chains[which];
}

Chain below_kernel(Chain chain) { return chain.count ? (Chain){chain.items + 1, chain.count - 1, 0} : chain; }

const char *arch_of(const KernelSurvey *kernel) { return code_name(kernel->form, kernel->cost.arch); }

const char *link_as_json(ChainLink link) {
  return format("{\"symbol\": %s, \"name\": %s, \"source\": %s, \"library\": %s}", quoted(link.name),
                quoted(readable_name(link)), quoted(link.source), quoted(link.library));
}

const char *crossing_title(const Crossing *call) {
  if (!call->callee.source && !call->is_inlined) return "undefined";
  return format("%s across %s", call->is_inlined ? "inlined" : "calls",
                crosses_libraries(call) ? "libraries" : "sources");
}
