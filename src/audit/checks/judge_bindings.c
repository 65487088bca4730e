// Host code that stands for one image, and that the loader binds to a file with another.
#include "audit/checks/judge.h"

#include "audit/code/twin_kernels.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"

// The runtime calls that take a stub or a shadow, or that must be in the same runtime as the launch.
static const char *const naming_calls[] = {"*CallConfiguration",
                                           "*LaunchKernel*",
                                           "*LaunchCooperativeKernel*",
                                           "cuda*Symbol*",
                                           "cudaFunc*",
                                           "cudaOccupancy*",
                                           NULL};

// What in a file leads to the device, worked out when first needed.
typedef struct {
  Reaching image, runtime;
} Ways;

typedef struct {
  Findings *findings;
  Ways *ways;          // by order
  Reaching *differing; // by the other file's order: what in the current file leads to code that it lacks
} Judge;

static const Ways *ways_of(Judge *judge, Loaded *file) {
  Ways *ways = &judge->ways[file->order];
  if (!ways->image.graph) {
    const CallGraph *graph = graph_of(file);
    *ways = (Ways){reaching(graph, entity_addresses(graph)),
                   reaching(graph, runtime_addresses(graph, naming_calls))};
  }
  return ways;
}

static bool is_interchangeable(Judge *judge, Loaded *file, Loaded *other, uint64_t address) {
  Reaching *differing = &judge->differing[other->order];
  if (!differing->graph) {
    const bool *twin = find_twin_kernels(file->binary, entities_of(file), other->binary);
    Addresses goals = {0};
    EACH(entity, file->entities)
      if (!*twin++) PUSH(goals, entity->address);
    *differing = reaching(graph_of(file), goals);
  }
  return !reaches(*differing, address);
}

static void report(Judge *judge, FindingKind kind, const char *what, const Loaded *file, const Loaded *other,
                   const Symbol *symbol) {
  add_finding(judge->findings, kind, format("%s of %s bind to %s", what, file->name, other->name), file->name,
              other->name, symbol->name);
}

static void report_split(Judge *judge, const Loaded *file, const Loaded *other, const Symbol *symbol) {
  add_finding(judge->findings, SPLIT_RUNTIME,
              format("%s shares a launch or a device variable with %s, which has another CUDA runtime",
                     file->name, other->name),
              file->name, other->name, symbol->name);
}

static bool leads_to_device(Judge *judge, Loaded *file, const Symbol *symbol) {
  // A program at a fixed position has no relocations to show where its tables lead.
  if (symbol->type != STT_FUNC && has_fixed_position(file->binary)) return true;
  const Ways *ways = ways_of(judge, file);
  return reaches(ways->image, symbol->value) || reaches(ways->runtime, symbol->value);
}

// A table holds pointers; other data is judged as a guard.
static bool may_be_table(const Binary *binary, const Symbol *symbol) {
  return symbol->size >= 8 && !is_type_information(symbol->name) &&
         binary->elf->sections.items[symbol->section].header.sh_flags & SHF_WRITE &&
         binary->elf->sections.items[symbol->section].bytes.size;
}

static void judge_preempted(Judge *judge, Loaded *file, const Symbol *symbol, Definition winner) {
  Loaded *other = winner.file;
  const Symbol *theirs = &other->binary->symbols.items[winner.symbol];
  const Entity *entity = entity_at(entities_of(file), symbol->value);
  bool function = symbol->type == STT_FUNC,
       overridden = symbol->bind == STB_WEAK && theirs->bind == STB_GLOBAL;
  if (!entity &&
      (overridden || is_allocator(symbol->name) || !(function || may_be_table(file->binary, symbol))))
    return;
  // Both definitions must lead to the device. One file often wins against many, so it is asked first.
  if (tracing_cost(other) <= 4 * tracing_cost(file) && !leads_to_device(judge, other, theirs)) return;
  if (!leads_to_device(judge, file, symbol)) return;
  if (!reaches(ways_of(judge, file)->image, symbol->value)) {
    if (function && have_other_runtimes(file, other)) report_split(judge, file, other, symbol);
    return;
  }
  if (!leads_to_device(judge, other, theirs)) return;
  if (entity && !entity->kernel)
    report(judge, INTERPOSED_VARIABLE, "device variables", file, other, symbol);
  else if (!(entity && have_other_runtimes(file, other)) &&
           is_interchangeable(judge, file, other, symbol->value))
    report(judge, IDENTICAL_KERNELS, "launchers of identical kernels", file, other, symbol);
  else if (entity)
    report(judge, INTERPOSED_KERNEL, "kernel stubs", file, other, symbol);
  else if (function)
    report(judge, INTERPOSED_LAUNCHER, "device-reaching functions", file, other, symbol);
  else
    report(judge, INTERPOSED_VTABLE, "tables of device-reaching functions", file, other, symbol);
}

// Host code reads a managed variable through a pointer, without the runtime.
static void judge_import(Judge *judge, const Loaded *file, const Symbol *symbol, Definition source) {
  const Binary *binary = source.file->binary;
  if (!have_other_runtimes(file, source.file) || !holds_device_code(binary) || is_from_nvidia(binary->path))
    return;
  const Symbol *theirs = &binary->symbols.items[source.symbol];
  if (entity_at(entities_of(source.file), theirs->value) &&
      !starts_with(binary->elf->sections.items[theirs->section].name, "__nv_managed_data"))
    report_split(judge, file, source.file, symbol);
}

void judge_bindings(Findings *findings, const Process *process) {
  Judge judge = {findings, allocate(process->files.count, sizeof(Ways)), NULL};
  EACH(each, process->files) {
    Loaded *file = *each;
    if (!file->bindings) continue;
    judge.differing = allocate(process->files.count, sizeof(Reaching));
    for (size_t i = 1; i < file->binary->symbols.count; i++) {
      const Symbol *symbol = &file->binary->symbols.items[i];
      Definition found = file->bindings[i];
      if (!found.file || found.file == file || is_registration_symbol(symbol->name)) continue;
      if (!symbol->defined || file->binary->copied[i])
        judge_import(&judge, file, symbol, found);
      else if (symbol->type != STT_TLS && have_other_images(file, found.file) && !is_from_nvidia(file->name))
        judge_preempted(&judge, file, symbol, found);
    }
  }
}
