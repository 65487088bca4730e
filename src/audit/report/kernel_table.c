#include "audit/report/kernel_table.h"

#include "audit/report/kernel_figures.h"
#include "audit/report/output.h"
#include "audit/report/report.h"

// Text

static void print_detail(const char *title, const char *text) {
  printf("%38s%s: %s\n", "", title, printable(text));
}

static void print_row(const KernelSurvey *kernel) {
  const KernelCost *cost = &kernel->cost;
  printf("%9s %7s %7s %9s  %s\n", figure_text(kernel, REGISTERS), figure_text(kernel, STACK),
         figure_text(kernel, SHARED), figure_text(kernel, CONSTANT), printable(link_text(cost->kernel)));
  const char *constants = format("%" PRIu64 " bytes of __constant__", cost->constant_variables);
  for (Figure which = 0; which < FIGURES; which++) {
    Chain chain = below_kernel(chain_for(kernel, which));
    if (chain.count) print_detail(which == CONSTANT ? constants : figure_names[which], chain_text(chain));
    if (which == STACK && cost->stack_cause) print_detail("unknown", stack_cause_text(cost));
  }
  Table printed = {0};
  EACH_REF(call, kernel->crossings) {
    const char *title = crossing_title(call);
    if (table_add(&printed, format("%s %s", title, call->callee.name), NULL))
      print_detail(title, link_text(call->callee));
  }
  EACH_REF(constant, kernel->addressed_constants)
    print_detail(kernel->always_reads_by_address ? "read by address" : "read by address if opened late",
                 link_text(*constant));
}

static bool has_crossing(KernelSurveys kernels, const char *title) {
  return ANY_REF(kernel, kernels, ANY_REF(call, kernel->crossings, same(crossing_title(call), title)));
}

static void print_advice(KernelSurveys kernels) {
  if (ANY_REF(kernel, kernels, kernel->basis == FIGURES_UNKNOWN))
    puts("A kernel's figures are unknown if some of its code is undefined, or is PTX that the driver "
         "compiles.");
  if (has_crossing(kernels, "calls across sources"))
    puts("A call across sources is inlined with -dlto, or once the function is in a header.");
  if (has_crossing(kernels, "calls across libraries"))
    puts("A call across libraries can be inlined if both are compiled and linked with -dlto.");
  if (has_crossing(kernels, "undefined"))
    puts("No file here defines an undefined function. If a program or a plugin does, name that file too.");
  if (ANY_REF(kernel, kernels, kernel->addressed_constants.count))
    puts("A __constant__ that is read by address costs a load from global memory.");
}

static const char *heading_of(const KernelSurvey *kernel) {
  return format("%s, %s%s", printable(kernel->file), arch_of(kernel),
                kernel->basis == FIGURES_LINKED ? "" : ", estimated from the modules");
}

void print_kernel_table(const char *path, KernelSurveys kernels) {
  const char *heading = "";
  EACH_REF(kernel, kernels) {
    if (!same(heading, heading_of(kernel))) {
      heading = heading_of(kernel);
      printf("%s\nregisters   stack  shared  constant  kernel\n", heading);
    }
    print_row(kernel);
  }
  if (!kernels.count) printf("%s: no kernel in machine code\n", printable(path));
  print_advice(kernels);
}

// JSON

static const char *links_as_json(Chain links) {
  return format("[%s]", join(MAP_REF(Strings, link, links, link_as_json(*link)), ", "));
}

static const char *crossing_as_json(const Crossing *call) {
  return format("{\"caller\": %s, \"callee\": %s, \"across_libraries\": %s, \"inlined\": %s}",
                link_as_json(call->caller), link_as_json(call->callee), truth(crosses_libraries(call)),
                truth(call->is_inlined));
}

static void print_kernel_as_json(const KernelSurvey *kernel) {
  static const char *const causes[] = {[STACK_IS_KNOWN] = NULL,
                                       [STACK_RECURSES] = "recursion",
                                       [STACK_CALLS_POINTER] = "indirect-call",
                                       [STACK_GROWS] = "alloca"};
  static const char *const bases[] = {
      [FIGURES_LINKED] = "linked", [FIGURES_ESTIMATED] = "estimated", [FIGURES_UNKNOWN] = "unknown"};
  const KernelCost *cost = &kernel->cost;
  Strings chains = {0}, crossings = MAP_REF(Strings, call, kernel->crossings, crossing_as_json(call));
  for (Figure which = 0; which < FIGURES; which++)
    PUSH(chains,
         format("\"%s\": %s", figure_names[which], links_as_json(below_kernel(chain_for(kernel, which)))));
  printf("    {\"kernel\": %s, \"file\": %s, \"arch\": \"%s\", \"figures\": \"%s\",\n",
         link_as_json(cost->kernel), quoted(kernel->file), arch_of(kernel), bases[kernel->basis]);
  printf("     %s, \"constant_variables\": %" PRIu64 ", \"unknown_stack\": %s,\n", figures_as_json(kernel),
         cost->constant_variables, quoted(causes[cost->stack_cause]));
  printf("     \"chains\": {%s},\n     \"crossings\": [%s],\n", join(chains, ", "), join(crossings, ", "));
  printf("     \"constants_by_address\": %s, \"always_by_address\": %s}",
         links_as_json(kernel->addressed_constants), truth(kernel->always_reads_by_address));
}

void print_kernels_as_json(const char *path, KernelSurveys kernels) {
  printf("{\n  \"version\": %d,\n  \"file\": %s,\n  \"kernels\": [", JSON_VERSION, quoted(path));
  EACH_REF(kernel, kernels) {
    puts(kernel == kernels.items ? "" : ",");
    print_kernel_as_json(kernel);
  }
  puts("\n  ]\n}");
}

// DOT

// Prints the node unless `drawn` has it, and returns its name. `figures` is NULL for all but kernels.
static const char *draw_node(Table *drawn, const KernelSurvey *kernel, ChainLink link, const char *figures) {
  enum { LONGEST_NAME = 60 };
  const char *key = format("%s %s %s", kernel->file, arch_of(kernel), link.name);
  const char *node = format("n%zu", drawn->entries.count);
  if (!table_add(drawn, key, node)) return table_get(drawn, key);
  const char *name = readable_name(link);
  Strings lines = STRINGS(format("%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : ""));
  if (link.source) PUSH(lines, link.source);
  if (link.library) PUSH(lines, link.library);
  if (figures) PUSH(lines, figures);
  printf("  %s [label=%s%s];\n", node, dot_label(lines), figures ? ", shape=box" : "");
  return node;
}

static void draw_edge(Table *drawn, const KernelSurvey *kernel, ChainLink from, ChainLink to,
                      const char *style) {
  const char *tail = draw_node(drawn, kernel, from, NULL), *head = draw_node(drawn, kernel, to, NULL);
  const char *edge = format("  %s -> %s [%s];", tail, head, style);
  if (table_add(drawn, edge, NULL)) puts(edge);
}

static void draw_calls(Table *drawn, const KernelSurvey *kernel) {
  for (Figure which = 0; which < FIGURES; which++) {
    Chain chain = chain_for(kernel, which);
    for (size_t i = 1; i < chain.count; i++)
      draw_edge(drawn, kernel, chain.items[i - 1], chain.items[i], format("label=%s", figure_names[which]));
  }
  EACH_REF(call, kernel->crossings)
    draw_edge(drawn, kernel, call->caller, call->callee,
              format("label=\"%s\", %s", without_prefix(crossing_title(call), "calls "),
                     call->is_inlined ? "style=dashed" : "color=red, fontcolor=red"));
}

void print_kernel_graph(KernelSurveys kernels) {
  Table drawn = {0};
  puts("digraph kernels {\n"
       "  rankdir=LR;\n"
       "  node [fontname=Helvetica, fontsize=11];\n"
       "  edge [fontname=Helvetica, fontsize=9];");
  EACH_REF(kernel, kernels)
    draw_node(&drawn, kernel, kernel->cost.kernel,
              format("%s: %s registers, stack %s, shared %s", arch_of(kernel), figure_text(kernel, REGISTERS),
                     figure_text(kernel, STACK), figure_text(kernel, SHARED)));
  EACH_REF(kernel, kernels) draw_calls(&drawn, kernel);
  puts("}");
}
