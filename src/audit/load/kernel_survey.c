#include "audit/load/kernel_survey.h"

// The code of one architecture that will run, beside the modules that it is made from.
typedef struct {
  const KernelCode *code;
  const DryLink *compiled;
  const CubinContents *running;
  Table symbols;  // name -> DeviceSymbol of `running`
  Table embedded; // name -> Strings: the functions that lie inside its code
} Comparison;

// NULL unless it is the name of a kernel's optimized version.
static const char *ordinary_name(const char *name) {
  return ends_with(name, OPTIMIZED_SUFFIX) ? copy_text(name, strlen(name) - strlen(OPTIMIZED_SUFFIX)) : NULL;
}

// Where `running` has two versions of a kernel, leaves only the one that is launched, under the kernel's
// name.
static void choose_kernel_versions(const KernelCode *code, CubinContents *running) {
  Table kernels = {0};
  EACH_REF(symbol, running->symbols)
    if (symbol->kind == DEVICE_KERNEL) table_add(&kernels, symbol->name, symbol);
  EACH_REF(entry, kernels.entries) {
    const char *name = ordinary_name(entry->key);
    DeviceSymbol *optimized = entry->value, *ordinary = name ? table_get(&kernels, name) : NULL;
    if (!ordinary) continue;
    optimized->name = name;
    DeviceSymbol *unused = code->optimized ? ordinary : optimized;
    unused->name = "";
    unused->defined = false;
  }
}

// Where ptxas sees the whole program, as after -dlto, it puts a copy of each function that was not inlined
// into its kernel's code, and names the copy $KERNEL$FUNCTION.
static void index_running_code(Comparison *comparison) {
  EACH_REF(symbol, comparison->running->symbols) {
    table_add(&comparison->symbols, symbol->name, symbol);
    Strings parts = *symbol->name == '$' ? split(symbol->name, '$') : (Strings){0};
    if (symbol->kind != DEVICE_FUNCTION || parts.count < 2) continue;
    const char *kernel = ordinary_name(parts.items[0]);
    ADD(TABLE_ITEM(&comparison->embedded, kernel ? kernel : parts.items[0], Strings), parts.items[1]);
  }
}

static Table functions_still_called(const Comparison *comparison, const char *kernel) {
  const CubinContents *running = comparison->running;
  const DeviceSymbol *start = table_get(&comparison->symbols, kernel);
  Table called = {0};
  EACH(function, call_tree(running, (uint32_t)INDEX_IN(running->symbols, start))) {
    const char *name = running->symbols.items[function].name;
    const Strings *embedded = table_get(&comparison->embedded, name);
    // The optimizer names a specialized copy FUNCTION$NUMBER.
    table_add(&called, text_before(name, "$"), NULL);
    if (embedded)
      EACH(inner, *embedded) table_add(&called, inner, NULL);
  }
  return called;
}

// Each source that uses an inline function or a template has its own copy, so a call of one crosses nothing.
static bool crosses_sources(const DeviceGraph *graph, const DeviceNode *caller, const DeviceNode *callee) {
  const DeviceSymbol *symbol = &callee->symbol;
  if (symbol->kind != DEVICE_FUNCTION || is_supplied_by_toolkit(symbol->name)) return false;
  if (!symbol->defined) return true;
  if (callee->module == caller->module) return false;
  DeviceSymbols callers_own = graph->modules.items[caller->module].symbols;
  return !symbol->weak || !ANY_REF(own, callers_own, own->defined && same(own->name, symbol->name));
}

static void find_crossings(const Comparison *comparison, const DeviceNode *kernel, KernelSurvey *survey) {
  const DryLink *compiled = comparison->compiled;
  const Sources *sources = &compiled->sources;
  Table called = functions_still_called(comparison, kernel->symbol.name);
  EACH(function, call_tree(&compiled->code, (uint32_t)kernel->number)) {
    const DeviceNode *caller = sources->graph.nodes.items[function];
    Table listed = {0};
    EACH(number, compiled->code.resources[function].calls) {
      const DeviceNode *callee = sources->graph.nodes.items[number];
      const char *name = callee->symbol.name;
      if (!crosses_sources(&sources->graph, caller, callee) || !table_add(&listed, name, NULL)) continue;
      PUSH(survey->crossings, (Crossing){.caller = link_to_node(sources, caller),
                                         .callee = link_to_node(sources, callee),
                                         .is_inlined = !table_has(&called, name)});
    }
  }
}

static void find_addressed_constants(const Comparison *comparison, const DeviceNode *kernel,
                                     KernelSurvey *survey) {
  const Table *foreign = &comparison->code->foreign_constants;
  const Sources *sources = &comparison->compiled->sources;
  if (!foreign->entries.count) return;
  bool *reached = no_nodes(&sources->graph);
  reached[kernel->number] = true;
  with_uses(&sources->graph, reached);
  EACH(node, sources->graph.nodes) {
    const char *name = node->symbol.name;
    if (!reached[node->number] || node->symbol.kind != DEVICE_CONSTANT || !table_has(foreign, name)) continue;
    ChainLink constant = link_to_node(sources, node);
    if (table_get(foreign, name)) constant.library = table_get(foreign, name);
    PUSH(survey->addressed_constants, constant);
  }
  release(reached);
}

static bool is_own_kernel(const KernelCode *code, const DeviceNode *kernel) {
  return kernel && kernel->symbol.defined && kernel->module < code->own_modules &&
         !is_device_runtime(code->modules.items[kernel->module].module->id);
}

// The kernels of `running`, as if it were linked code. `compiled` has the same architecture.
static KernelSurveys survey_code(const KernelCode *code, const DryLink *compiled,
                                 const CubinContents *running, Arch arch, bool lists_own_alone) {
  Comparison comparison = {.code = code, .compiled = compiled, .running = running};
  index_running_code(&comparison);
  KernelCosts costs = {0};
  add_kernel_costs(&costs, running, arch, &compiled->sources);
  KernelSurveys surveys = {0};
  EACH_REF(cost, costs) {
    const DeviceNode *kernel = node_named(&compiled->sources.graph, cost->kernel.name);
    if (lists_own_alone && !is_own_kernel(code, kernel)) continue;
    KernelSurvey survey = {.file = code->file,
                           .cost = *cost,
                           .form = CODE_CUBIN,
                           .always_reads_by_address = code->always_reads_by_address};
    if (kernel) {
      find_crossings(&comparison, kernel, &survey);
      find_addressed_constants(&comparison, kernel, &survey);
    }
    PUSH(surveys, survey);
  }
  return surveys;
}

// `modules` are those that the `units` were linked from.
static void survey_linked(KernelSurveys *surveys, const KernelCode *code, Units units, NamedModules modules) {
  Table links = {0}; // by architecture, since a link in parts has many images for each
  EACH_REF(unit, units)
    EACH_REF(cubin, unit->codes) {
      if (!is_readable_cubin(cubin)) continue;
      DryLink *compiled = TABLE_ITEM(&links, code_name(CODE_CUBIN, cubin->arch), DryLink);
      if (!compiled->has_figures) *compiled = link_dry(modules, cubin->arch);
      CubinContents running = read_cubin_contents(unit->file, cubin);
      choose_kernel_versions(code, &running);
      bool lists_own_alone = unit->kind == UNIT_IMAGE && code->shares_images;
      PUSH_ALL(*surveys, survey_code(code, compiled, &running, cubin->arch, lists_own_alone));
    }
}

static void survey_unlinked_form(KernelSurveys *surveys, const KernelCode *code, const Code *form) {
  DryLink compiled = link_dry(code->modules, form->arch), running = compiled;
  if (code->optimized) {
    NamedModules modules = {0};
    PUSH_ALL(modules, code->modules);
    PUSH(modules, (NamedModule){.module = code->optimized});
    running = link_dry(modules, form->arch);
  }
  add_up_figures(&running);
  choose_kernel_versions(code, &running.code);
  Table with_figures = {0};
  for (size_t i = 0; i < running.code.symbols.count; i++)
    if (running.has_figures[i]) table_add(&with_figures, running.code.symbols.items[i].name, NULL);
  EACH_REF(survey, survey_code(code, &compiled, &running.code, form->arch, true)) {
    bool has_figures = table_has(&with_figures, survey->cost.kernel.name);
    survey->form = has_figures ? CODE_CUBIN : form->kind;
    survey->basis = has_figures ? FIGURES_ESTIMATED : FIGURES_UNKNOWN;
    PUSH(*surveys, *survey);
  }
}

// The forms that the driver would start from: machine code where there is any, and otherwise PTX.
static Codes forms_to_link(const KernelCode *code) {
  Codes all = {0};
  for (size_t i = 0; i < code->own_modules; i++) {
    const Unit *module = code->modules.items[i].module;
    if (!is_device_runtime(module->id)) PUSH_ALL(all, module->codes);
  }
  CodeKind kind = has_form(all, CODE_CUBIN) ? CODE_CUBIN : CODE_PTX;
  Table seen = {0};
  return FILTER_REF(Codes, form, all,
                    form->kind == kind && table_add(&seen, code_name(kind, form->arch), NULL));
}

static int table_order(const void *a, const void *b) {
  const KernelCost *x = &((const KernelSurvey *)a)->cost, *y = &((const KernelSurvey *)b)->cost;
  if (!same_arch(x->arch, y->arch)) return compare_archs(x->arch, y->arch);
  if (x->figures.registers != y->figures.registers) return ORDER(y->figures.registers, x->figures.registers);
  return strcmp(x->kernel.name, y->kernel.name);
}

// Sources without -dc each have their own copy of a template kernel. Copies that differ are all shown.
static bool is_new(Table *seen, const KernelCost *cost) {
  return table_add(seen,
                   format("%s %s %" PRIu32 " %" PRIu32, code_name(CODE_CUBIN, cost->arch), cost->kernel.name,
                          cost->figures.registers, cost->figures.stack),
                   NULL);
}

KernelSurveys survey_kernels(const KernelCode *code) {
  KernelSurveys all = {0};
  survey_linked(&all, code, code->whole, (NamedModules){0});
  if (ANY_REF(image, code->images, has_form(image->codes, CODE_CUBIN)))
    survey_linked(&all, code, code->images, code->modules);
  else
    EACH_REF(form, forms_to_link(code)) survey_unlinked_form(&all, code, form);
  Table seen = {0};
  KernelSurveys distinct = FILTER_REF(KernelSurveys, survey, all, is_new(&seen, &survey->cost));
  SORT(distinct, table_order);
  return distinct;
}

bool crosses_libraries(const Crossing *call) {
  const char *from = call->caller.library, *to = call->callee.library;
  if (!call->callee.source) return true;
  return from && to ? !same(from, to) : from != to;
}
