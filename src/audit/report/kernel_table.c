#include "audit/report/kernel_table.h"

#include "audit/report/output.h"
#include "audit/report/report.h"
#include "device/names.h"

enum { REGISTERS, STACK, SHARED, CONSTANT, FIGURES };
static const char *const figure_names[] = {"registers", "stack", "shared", "constant"};

// An unknown stack is larger than any other.
static uint64_t figure(const KernelCost *cost, size_t which) {
  const Resources *all = &cost->figures;
  return (uint64_t[]){all->registers, all->stack, all->shared, all->constant}[which];
}

static Chain chain_for(const KernelCost *cost, size_t which) {
  return (Chain[]){cost->to_registers, cost->to_stack, cost->to_shared, cost->to_constant}[which];
}

static const char *figure_text(const KernelCost *cost, size_t which, const char *unknown) {
  return which == STACK && cost->figures.stack == UNKNOWN_STACK ? unknown
                                                                : format("%" PRIu64, figure(cost, which));
}

static const char *arch_of(const KernelCost *cost) { return code_name(CODE_CUBIN, cost->arch); }

static int table_order(const void *a, const void *b) {
  const KernelCost *x = a, *y = b;
  if (!same_arch(x->arch, y->arch)) return compare_archs(x->arch, y->arch);
  if (x->figures.registers != y->figures.registers) return ORDER(y->figures.registers, x->figures.registers);
  return strcmp(x->kernel.name, y->kernel.name);
}

KernelCosts in_table_order(KernelCosts costs) {
  KernelCosts distinct = {0};
  Table seen = {0};
  EACH(cost, costs)
    if (table_add(&seen,
                  format("%s %s %s %s", arch_of(cost), cost->kernel.name, figure_text(cost, REGISTERS, ""),
                         figure_text(cost, STACK, "")),
                  NULL))
      PUSH(distinct, *cost);
  SORT(distinct, table_order);
  return distinct;
}

static void print_detail(const char *title, const char *text) {
  printf("%38s%s: %s\n", "", title, printable(text));
}

static void print_row(const KernelCost *cost) {
  printf("%9s %7s %7s %9s  %s\n", figure_text(cost, REGISTERS, ""), figure_text(cost, STACK, "unknown"),
         figure_text(cost, SHARED, ""), figure_text(cost, CONSTANT, ""), printable(link_text(cost->kernel)));
  for (size_t which = 0; which < FIGURES; which++) {
    Chain chain = chain_for(cost, which);
    if (chain.count > 1)
      print_detail(which == CONSTANT ? format("%" PRIu64 " bytes of __constant__", cost->constant_variables)
                                     : figure_names[which],
                   chain_text((Chain){chain.items + 1, chain.count - 1, 0}));
    if (which == STACK && cost->stack_cause) print_detail("unknown", stack_cause_text(cost));
  }
  Table callees = {0};
  EACH(call, cost->crossings)
    if (table_add(&callees, call->callee.name, NULL))
      print_detail("calls across sources", link_text(call->callee));
}

void print_kernel_table(const char *path, KernelCosts costs) {
  bool crosses = false;
  EACH(cost, costs) {
    if (cost == costs.items || !same(arch_of(cost), arch_of(cost - 1)))
      printf("%s, %s\nregisters   stack  shared  constant  kernel\n", printable(path), arch_of(cost));
    print_row(cost);
    crosses |= cost->crossings.count;
  }
  if (!costs.count) printf("%s: no kernel in machine code\n", printable(path));
  if (crosses) puts("A call across sources is inlined with -dlto, or once the function is in a header.");
}

static const char *link_as_json(ChainLink link) {
  return format("{\"symbol\": %s, \"name\": %s, \"source\": %s}", quoted(link.name),
                quoted(readable_name(link)), quoted(link.source));
}

static const char *figures_as_json(const KernelCost *cost) {
  Strings fields = {0};
  for (size_t which = 0; which < FIGURES; which++)
    PUSH(fields, format("\"%s\": %s", figure_names[which], figure_text(cost, which, "null")));
  return join(fields, ", ");
}

static void print_kernel_as_json(const KernelCost *cost) {
  static const char *const causes[] = {NULL, "recursion", "indirect-call", "alloca"};
  Strings chains = {0}, crossings = {0};
  for (size_t which = 0; which < FIGURES; which++) {
    Chain chain = chain_for(cost, which);
    Strings links = {0};
    for (size_t i = 1; i < chain.count; i++) PUSH(links, link_as_json(chain.items[i]));
    PUSH(chains, format("\"%s\": [%s]", figure_names[which], join(links, ", ")));
  }
  EACH(call, cost->crossings)
    PUSH(crossings,
         format("{\"caller\": %s, \"callee\": %s}", link_as_json(call->caller), link_as_json(call->callee)));
  printf("    {\"kernel\": %s, \"arch\": \"%s\",\n     %s, \"constant_variables\": %" PRIu64
         ", \"unknown_stack\": %s,\n     \"chains\": {%s},\n     \"crossings\": [%s]}",
         link_as_json(cost->kernel), arch_of(cost), figures_as_json(cost), cost->constant_variables,
         quoted(causes[cost->stack_cause]), join(chains, ", "), join(crossings, ", "));
}

void print_kernels_as_json(const char *path, KernelCosts costs) {
  printf("{\n  \"version\": %d,\n  \"file\": %s,\n  \"kernels\": [", JSON_VERSION, quoted(path));
  EACH(cost, costs) {
    puts(cost == costs.items ? "" : ",");
    print_kernel_as_json(cost);
  }
  puts("\n  ]\n}");
}

static const char *node_of(Table *drawn, const char *arch, ChainLink link, const char *more,
                           const char *style) {
  enum { LONGEST_NAME = 60 };
  const char *key = format("%s %s", arch, link.name), *node = format("n%zu", drawn->entries.count);
  if (!table_add(drawn, key, node)) return table_get(drawn, key);
  Strings lines = {0};
  const char *name = readable_name(link);
  PUSH(lines, format("%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : ""));
  if (link.source) PUSH(lines, link.source);
  if (more) PUSH(lines, more);
  printf("  %s [label=%s%s];\n", node, dot_label(lines), style);
  return node;
}

static void draw_edge(Table *drawn, const char *arch, ChainLink from, ChainLink to, const char *style) {
  const char *tail = node_of(drawn, arch, from, NULL, ""), *head = node_of(drawn, arch, to, NULL, "");
  const char *edge = format("  %s -> %s [%s];", tail, head, style);
  if (table_add(drawn, edge, NULL)) puts(edge);
}

void print_kernel_graph(KernelCosts costs) {
  Table drawn = {0};
  puts("digraph kernels {\n  rankdir=LR;\n  node [fontname=Helvetica, fontsize=11];\n  edge "
       "[fontname=Helvetica, fontsize=9];");
  EACH(cost, costs)
    node_of(&drawn, arch_of(cost), cost->kernel,
            format("%s: %s registers, stack %s, shared %s", arch_of(cost), figure_text(cost, REGISTERS, ""),
                   figure_text(cost, STACK, "unknown"), figure_text(cost, SHARED, "")),
            ", shape=box");
  EACH(cost, costs) {
    for (size_t which = 0; which < FIGURES; which++) {
      Chain chain = chain_for(cost, which);
      for (size_t i = 1; i < chain.count; i++)
        draw_edge(&drawn, arch_of(cost), chain.items[i - 1], chain.items[i],
                  format("label=%s", figure_names[which]));
    }
    EACH(call, cost->crossings)
      draw_edge(&drawn, arch_of(cost), call->caller, call->callee,
                "label=\"across sources\", color=red, fontcolor=red");
  }
  puts("}");
}

// The mangled name of a static kernel holds its module's id, which another build need not have.
static Table by_lasting_name(KernelCosts costs) {
  Table kernels = {0};
  EACH(cost, costs) {
    bool is_static = !same(without_static_prefix(cost->kernel.name), cost->kernel.name);
    table_add(
        &kernels,
        format("%s %s", arch_of(cost), is_static ? link_text(cost->kernel) : readable_name(cost->kernel)),
        cost);
  }
  return kernels;
}

static bool differ(const KernelCost *before, const KernelCost *now) {
  return !before || !now || !same(figures_as_json(before), figures_as_json(now));
}

static bool has_grown(const KernelCost *before, const KernelCost *now) {
  return before && now &&
         (figure(now, REGISTERS) > figure(before, REGISTERS) || figure(now, STACK) > figure(before, STACK));
}

static void print_change(const KernelCost *before, const KernelCost *now) {
  const KernelCost *either = now ? now : before;
  printf("%s: %s%s\n", arch_of(either), printable(link_text(either->kernel)),
         !before ? ": new"
         : !now  ? ": gone"
                 : "");
  for (size_t which = 0; before && now && which < FIGURES; which++) {
    Chain chain = chain_for(now, which);
    if (figure(before, which) != figure(now, which))
      printf("  %-9s %s -> %s%s\n", figure_names[which], figure_text(before, which, "unknown"),
             figure_text(now, which, "unknown"),
             chain.count > 1
                 ? format(", set by %s", printable(chain_text((Chain){chain.items + 1, chain.count - 1, 0})))
                 : "");
  }
}

static const char *change_as_json(const KernelCost *before, const KernelCost *now) {
  const KernelCost *either = now ? now : before;
  return format(
      "\n    {\"kernel\": %s, \"arch\": \"%s\", \"grew\": %s,\n     \"old\": %s,\n     \"new\": %s}",
      link_as_json(either->kernel), arch_of(either), has_grown(before, now) ? "true" : "false",
      before ? format("{%s}", figures_as_json(before)) : "null",
      now ? format("{%s}", figures_as_json(now)) : "null");
}

bool print_kernel_changes(KernelCosts before, KernelCosts now, bool as_json) {
  Table earlier = by_lasting_name(before), later = by_lasting_name(now), names = {0};
  EACH(entry, later.entries) table_add(&names, entry->key, NULL);
  EACH(entry, earlier.entries) table_add(&names, entry->key, NULL);
  Strings changes = {0};
  size_t changed = 0, grown = 0;
  EACH(name, names.entries) {
    const KernelCost *old = table_get(&earlier, name->key), *new = table_get(&later, name->key);
    if (!differ(old, new)) continue;
    changed++;
    grown += has_grown(old, new);
    if (as_json)
      PUSH(changes, change_as_json(old, new));
    else
      print_change(old, new);
  }
  if (as_json)
    printf("{\n  \"version\": %d,\n  \"changes\": [%s\n  ]\n}\n", JSON_VERSION, join(changes, ","));
  else
    printf("%zu of %s changed; %zu grew in registers or stack\n", changed,
           counted(names.entries.count, "kernel"), grown);
  return grown;
}
