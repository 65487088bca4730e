// When two files define one host symbol, the loader uses the first definition for both. This finds the cases
// in which that does harm: the symbol is a kernel's stub, a device variable's shadow, or a function or table
// that leads to one, and the two files have different images or CUDA runtimes.
#include "audit/checks/judge.h"

#include "audit/code/twin_kernels.h"
#include "audit/load/shared_shadow.h"
#include "audit/load/siblings.h"
#include "cuda/runtime_calls.h"
#include "policy/following_record.h"
#include "runtime/private/rivals.h"

// Which of a file's host code leads to the device. It is worked out when first needed.
typedef struct {
  NodeSet image;     // to one of its kernels or device variables
  NodeSet runtime;   // to a call that depends on which copy of the runtime makes it
  NodeSet preparing; // to a call that sets a kernel's attributes, or keeps a handle to it
} Ways;

// Which of a file's host code goes wrong if another file's definition runs in its place, on that file's
// image.
typedef struct {
  NodeSet always;      // it leads to state, or to device code that may differ in the other file
  NodeSet surely;      // the same, but only where the code was seen to differ
  NodeSet if_prepared; // it leads to a kernel in use, whose attributes it would set in the wrong image
  NodeSet contested;   // what leads to a kernel or variable that the other file holds too
} Harm;

typedef struct {
  Findings *findings;
  Usages *usages;
  Ways *ways;  // by order
  Harm *harms; // of the current file, by the other file's order
} Judge;

static const Ways *ways_of(Judge *judge, Loaded *file) {
  Ways *ways = &judge->ways[file->order];
  if (!ways->image.graph) {
    const CallGraph *graph = graph_of(file);
    Addresses per_launch = runtime_addresses(graph, TAKES_ENTITY);
    EACH_REF(call, graph->runtime_calls)
      if (ends_with(call->name, "CallConfiguration")) PUSH(per_launch, call->address);
    *ways = (Ways){reaching(graph, entity_addresses(graph), NULL), reaching(graph, per_launch, NULL),
                   reaching(graph, runtime_addresses(graph, PREPARES_KERNEL), NULL)};
  }
  return ways;
}

// Without -dc, the static variables of several sources may have one name, so it is not known which of them a
// kernel uses. Such code keeps the state that it has under nvcc.
static bool *ambiguous_variables(Loaded *file) {
  const Ownership *ownership = ownership_of(file);
  bool *ambiguous = no_nodes(&ownership->graph);
  Table seen = {0}, repeated = {0};
  EACH_REF(entity, entities_of(file))
    if (!entity->kernel && !table_add(&seen, entity->name, NULL)) table_add(&repeated, entity->name, NULL);
  EACH(node, ownership->graph.nodes)
    ambiguous[node->number] =
        ownership->units.items[node->module].kind == UNIT_WHOLE && table_has(&repeated, node->symbol.name);
  return ambiguous;
}

// The kernels, functions and variables for which the other file's copy will not do: state that is in use,
// code that differs, and all that uses those. Not all code can be compared. With `suspects`, the file's own
// code then counts as different. Templates and inline code count as the same in any case.
static bool *irreplaceable_nodes(Judge *judge, Loaded *file, const Likeness *likeness, bool suspects) {
  const Ownership *ownership = ownership_of(file);
  const Usage *usage = usage_of(judge->usages, file);
  bool *nodes = no_nodes(&ownership->graph);
  const bool *ambiguous = ambiguous_variables(file);
  EACH(node, ownership->graph.nodes) {
    bool is_strong_code =
        is_device_code(&node->symbol) && node->symbol.defined && node->symbol.external && !node->symbol.weak;
    bool is_suspect = suspects && is_strong_code && likeness[node->number] != CODE_SAME;
    bool is_live_state = is_state(node) && usage->device_live[node->number] && !ambiguous[node->number];
    nodes[node->number] = likeness[node->number] == CODE_DIFFERS || is_suspect || is_live_state;
  }
  for (size_t i = 0; i < entities_of(file).count; i++) {
    EntityTraits traits = ownership->traits[i];
    if (!traits.node) continue;
    size_t number = traits.node->number;
    if (entities_of(file).items[i].kernel)
      nodes[number] |= suspects && traits.own && likeness[number] != CODE_SAME;
    else
      nodes[number] |= traits.stateful && usage->in_use[i] && !ambiguous[number];
  }
  return with_users(&ownership->graph, nodes);
}

static Harm find_harm(Judge *judge, Loaded *file, Loaded *other) {
  const Ownership *ownership = ownership_of(file);
  const Likeness *likeness = compare_code(&ownership->graph, ownership->units, other->binary->code.units);
  const bool *irreplaceable = irreplaceable_nodes(judge, file, likeness, true);
  const bool *sure = irreplaceable_nodes(judge, file, likeness, false);
  Entities entities = entities_of(file);
  Addresses always = {0}, surely = {0}, if_prepared = {0};
  for (size_t i = 0; i < entities.count; i++) {
    const Entity *entity = &entities.items[i];
    EntityTraits traits = ownership->traits[i];
    if (traits.node ? irreplaceable[traits.node->number] : traits.own) PUSH(always, entity->address);
    if (traits.node && sure[traits.node->number]) PUSH(surely, entity->address);
    if (entity->kernel && usage_of(judge->usages, file)->in_use[i]) PUSH(if_prepared, entity->address);
  }
  const CallGraph *graph = graph_of(file);
  return (Harm){.always = reaching(graph, always, NULL),
                .surely = reaching(graph, surely, NULL),
                .if_prepared = reaching(graph, if_prepared, NULL),
                .contested = leading_to_common_entities(file, other)};
}

// Whether the definition in `other` does just what the one at `address` in `file` would.
static bool is_interchangeable(Judge *judge, Loaded *file, Loaded *other, uint64_t address) {
  Harm *harm = &judge->harms[other->order];
  if (!harm->always.graph) *harm = find_harm(judge, file, other);
  if (is_in(harm->always, address)) return false;
  return !(is_in(harm->if_prepared, address) && is_in(ways_of(judge, file)->preparing, address));
}

static bool is_used_by_live_code(Judge *judge, Loaded *file, const Symbol *symbol) {
  if (!holds_device_code(file->binary) || !symbol->defined) return true;
  Addresses users = users_of(graph_of(file), symbol->value);
  return ANY(user, users, is_in(usage_of(judge->usages, file)->live, user));
}

// A finding stays a mere suspicion only while none of its symbols is sure to do harm.
static void add_symbol(Judge *judge, FindingKind kind, const char *message, const Loaded *file,
                       const Loaded *other, const Symbol *symbol, bool is_sure) {
  Finding *finding = add_finding(judge->findings, kind, message, file->name, other->name, symbol->name);
  bool is_first = finding->symbols.entries.count == 1;
  finding->is_suspicion = !is_sure && (is_first || finding->is_suspicion);
}

static void report(Judge *judge, FindingKind kind, const char *what, Loaded *file, const Loaded *other,
                   const Symbol *symbol) {
  const Harm *harm = &judge->harms[other->order];
  bool is_sure = (!harm->surely.graph || is_in(harm->surely, symbol->value)) &&
                 is_used_by_live_code(judge, file, symbol);
  add_symbol(judge, kind, format("%s of %s bind to %s", what, file->name, other->name), file, other, symbol,
             is_sure);
}

static void report_split(Judge *judge, Loaded *file, const Loaded *other, const Symbol *symbol) {
  if (!is_used_by_live_code(judge, file, symbol)) return;
  add_symbol(judge, SPLIT_RUNTIME,
             format("%s shares a launch or a device variable with %s, which has another CUDA runtime",
                    file->name, other->name),
             file, other, symbol, true);
}

static bool leads_to_device(Judge *judge, Loaded *file, const Symbol *symbol) {
  // A program at a fixed position has no relocations to show where its tables lead.
  if (symbol->type != STT_FUNC && has_fixed_position(file->binary)) return true;
  const Ways *ways = ways_of(judge, file);
  return is_in(ways->image, symbol->value) || is_in(ways->runtime, symbol->value);
}

// Whether the data may hold pointers to functions, as a vtable does. judge_guards.c looks at all other data.
static bool may_be_table(const Binary *binary, const Symbol *symbol) {
  return symbol->size >= 8 && !is_type_information(symbol->name) &&
         section_of(binary->elf, symbol)->header.sh_flags & SHF_WRITE &&
         section_of(binary->elf, symbol)->bytes.size;
}

// `file` defines `symbol`, and the loader has chosen `winner`, in a file with another image.
static void judge_preempted(Judge *judge, Loaded *file, const Symbol *symbol, Definition winner) {
  Loaded *other = winner.file;
  const Symbol *theirs = &other->binary->symbols.items[winner.symbol];
  const Entity *entity = entity_at(entities_of(file), symbol->value);
  bool function = symbol->type == STT_FUNC,
       overridden = symbol->bind == STB_WEAK && theirs->bind == STB_GLOBAL;
  // An ordinary definition is meant to override a weak one, and a replaced allocator to serve all files.
  if (!entity &&
      (overridden || is_allocator(symbol->name) || !(function || may_be_table(file->binary, symbol))))
    return;
  // It matters only if both definitions lead to the device, and finding that out means decoding a file. One
  // file often wins against many, so the winner is decoded first, unless it is much larger.
  if (tracing_cost(other) <= 4 * tracing_cost(file) && !leads_to_device(judge, other, theirs)) return;
  if (!leads_to_device(judge, file, symbol)) return;
  if (!is_in(ways_of(judge, file)->image, symbol->value)) {
    if (function && have_other_runtimes(file, other)) report_split(judge, file, other, symbol);
    return;
  }
  if (!leads_to_device(judge, other, theirs)) return;
  // cudasep linked this file, and chose not to bind the symbol. That does no harm if nothing uses it.
  if (section_named(file->binary->elf, RIVALS_SECTION) && !is_used_by_live_code(judge, file, symbol)) return;
  bool is_kernel = entity && entity->kernel;
  // Each runtime has its own table of shadows, so two runtimes can share a shadow safely. A managed variable
  // is the exception: its shadow is a pointer, which both runtimes would set.
  if (entity && !is_kernel && have_other_runtimes(file, other) &&
      !starts_with(section_of(file->binary->elf, symbol)->name, "__nv_managed_data"))
    return;
  if (entity && !is_kernel && has_one_copy_in_use(judge->usages, symbol->name, winner)) return;
  bool misses_runtime =
      is_kernel && have_other_runtimes(file, other) && is_used_by_live_code(judge, file, symbol);
  if (!misses_runtime && is_interchangeable(judge, file, other, symbol->value))
    report(judge, IDENTICAL_KERNELS, "launchers of identical kernels", file, other, symbol);
  else if (!entity && !is_in(judge->harms[other->order].contested, symbol->value))
    report(judge, OVERRIDDEN_LAUNCHER, "functions or tables that reach the device code", file, other, symbol);
  else if (entity && !is_kernel)
    report(judge, INTERPOSED_VARIABLE, "device variables", file, other, symbol);
  else if (entity)
    report(judge, INTERPOSED_KERNEL, "kernel stubs", file, other, symbol);
  else if (function)
    report(judge, INTERPOSED_LAUNCHER, "device-reaching functions", file, other, symbol);
  else
    report(judge, INTERPOSED_VTABLE, "tables of device-reaching functions", file, other, symbol);
}

// `file` names a kernel or variable of another file, which its own runtime has never been told about. A
// managed variable is safe, since host code reads it through a pointer and not through the runtime.
static void judge_import(Judge *judge, Loaded *file, const Symbol *symbol, Definition source) {
  const Binary *binary = source.file->binary;
  if (!have_other_runtimes(file, source.file) || !holds_device_code(binary) || is_from_nvidia(binary->path))
    return;
  const Symbol *theirs = &binary->symbols.items[source.symbol];
  if (entity_at(entities_of(source.file), theirs->value) &&
      !starts_with(section_of(binary->elf, theirs)->name, "__nv_managed_data"))
    report_split(judge, file, source.file, symbol);
}

void judge_bindings(Findings *findings, Usages *usages) {
  const Process *process = usages->process;
  Judge judge = {findings, usages, allocate(process->files.count, sizeof(Ways)), NULL};
  EACH(file, process->files) {
    if (!file->bindings) continue;
    judge.harms = allocate(process->files.count, sizeof(Harm));
    for (size_t i = 1; i < file->binary->symbols.count; i++) {
      const Symbol *symbol = &file->binary->symbols.items[i];
      Definition found = file->bindings[i];
      if (!found.file || found.file == file || is_registration_symbol(symbol->name) ||
          is_anchor(symbol->name) || recorded_binding(record_of(file), symbol->name) == RECORDED_SHARED)
        continue;
      if (!symbol->defined || file->binary->copied[i])
        judge_import(&judge, file, symbol, found);
      else if (symbol->type != STT_TLS && have_other_images(file, found.file) && !is_from_nvidia(file->name))
        judge_preempted(&judge, file, symbol, found);
    }
  }
}
