#include "audit/report/kernel_changes.h"

#include "audit/report/kernel_figures.h"
#include "audit/report/output.h"
#include "audit/report/report.h"

// One kernel in the two builds. It is NULL in a build that lacks it.
typedef struct {
  const KernelSurvey *before, *now;
} Change;

// The mangled name of a static kernel holds its module's id, which another build need not have.
static const char *lasting_name(const KernelSurvey *kernel) {
  ChainLink link = kernel->cost.kernel;
  bool is_static = !same(without_static_prefix(link.name), link.name);
  return format("%s %s", arch_of(kernel), is_static ? link_text(link) : readable_name(link));
}

// A kernel's name -> Change
static Table pair_kernels(KernelSurveys before, KernelSurveys now) {
  Table changes = {0};
  EACH_REF(kernel, now) {
    Change *change = TABLE_ITEM(&changes, lasting_name(kernel), Change);
    if (!change->now) change->now = kernel;
  }
  EACH_REF(kernel, before) {
    Change *change = TABLE_ITEM(&changes, lasting_name(kernel), Change);
    if (!change->before) change->before = kernel;
  }
  return changes;
}

static bool differs(Change change) {
  return !change.before || !change.now || !same(figures_as_json(change.before), figures_as_json(change.now));
}

static bool has_grown(Change change) {
  if (!change.before || !change.now) return false;
  return figure_of(change.now, REGISTERS) > figure_of(change.before, REGISTERS) ||
         figure_of(change.now, STACK) > figure_of(change.before, STACK);
}

static void print_title(const KernelSurvey *kernel, const char *remark) {
  printf("%s: %s%s\n", arch_of(kernel), printable(link_text(kernel->cost.kernel)), remark);
}

static void print_change(Change change) {
  if (!change.before || !change.now) {
    print_title(change.now ? change.now : change.before, change.now ? ": new" : ": gone");
    return;
  }
  print_title(change.now, "");
  for (Figure which = 0; which < FIGURES; which++) {
    if (figure_of(change.before, which) == figure_of(change.now, which)) continue;
    Chain cause = below_kernel(chain_for(change.now, which));
    printf("  %-9s %s -> %s%s\n", figure_names[which], figure_text(change.before, which),
           figure_text(change.now, which),
           cause.count ? format(", set by %s", printable(chain_text(cause))) : "");
  }
}

static const char *figures_or_null(const KernelSurvey *kernel) {
  return kernel ? format("{%s}", figures_as_json(kernel)) : "null";
}

static const char *change_as_json(Change change) {
  const KernelSurvey *either = change.now ? change.now : change.before;
  return format(
      "\n    {\"kernel\": %s, \"arch\": \"%s\", \"grew\": %s,\n     \"old\": %s,\n     \"new\": %s}",
      link_as_json(either->cost.kernel), arch_of(either), truth(has_grown(change)),
      figures_or_null(change.before), figures_or_null(change.now));
}

bool print_kernel_changes(KernelSurveys before, KernelSurveys now, bool as_json) {
  Table pairs = pair_kernels(before, now);
  Strings items = {0};
  size_t changed = 0, grown = 0;
  EACH_REF(pair, pairs.entries) {
    Change change = *(Change *)pair->value;
    if (!differs(change)) continue;
    changed++;
    grown += has_grown(change);
    if (as_json)
      PUSH(items, change_as_json(change));
    else
      print_change(change);
  }
  if (as_json)
    printf("{\n  \"version\": %d,\n  \"changes\": [%s\n  ]\n}\n", JSON_VERSION, join(items, ","));
  else
    printf("%zu of %s changed; %zu grew in registers or stack\n", changed,
           counted(pairs.entries.count, "kernel"), grown);
  return grown;
}
