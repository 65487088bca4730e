// inspect --kernels, graph --kernels and diff: what a file's kernels need of the GPU.
#include "cmd/verbs.h"

#include "audit/code/built_file.h"
#include "audit/report/kernel_table.h"
#include "base/file.h"

static KernelCosts costs_in(const char *path) {
  BuiltFile input = read_built_file(path, map_file(path));
  Units units = units_of_file(&input);
  if (units.count && ALL(unit, units, unit->kind == UNIT_MODULE))
    fail("%s: its device code is not linked yet, and the link sets these figures; name the library or "
         "program, or for joined libraries the file that stores their image",
         path);
  return in_table_order(kernel_costs_in(units));
}

bool run_kernels(const Options *options) {
  const char *path = options->operands.items[0];
  KernelCosts costs = costs_in(path);
  if (options->verb == GRAPH)
    print_kernel_graph(costs);
  else
    (options->json ? print_kernels_as_json : print_kernel_table)(path, costs);
  return true;
}

bool run_diff(const Options *options) {
  KernelCosts before = costs_in(options->operands.items[0]), now = costs_in(options->operands.items[1]);
  return !print_kernel_changes(before, now, options->json) || !options->fail_on_growth;
}
