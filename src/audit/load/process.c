#include "audit/load/process.h"
#include "base/file.h"

// Decoding this much code takes a few milliseconds.
enum { LITTLE_CODE = 2 << 20 };

static CallGraph *started_graph_of(Loaded *file) {
  if (!file->graph) {
    file->graph = start_call_graph(read_linked_code(file->binary));
    forget_pages(file->binary->elf->bytes);
  }
  return file->graph;
}

Entities entities_of(Loaded *file) { return started_graph_of(file)->entities; }

static bool has_unknown_runtime(Loaded *file) {
  if (file->runtime != RUNTIME_STATIC || !file->known_runtimes) return false;
  CallGraph *graph = started_graph_of(file);
  return !graph->passed_over.count && !pass_over_runtime(file->known_runtimes, graph);
}

const CallGraph *graph_of(Loaded *file) {
  CallGraph *graph = started_graph_of(file);
  if (graph->users) return graph;
  bool has_new_runtime = has_unknown_runtime(file);
  finish_call_graph(graph);
  if (has_new_runtime) learn_runtime(file->known_runtimes, graph);
  return graph;
}

const CallGraph *outline_of(Loaded *file) {
  // If the runtime is new, a small file is worth analysing, for the sake of the next files.
  if (!started_graph_of(file)->users && has_unknown_runtime(file) && tracing_cost(file) < LITTLE_CODE)
    graph_of(file);
  return started_graph_of(file);
}

const Ownership *ownership_of(Loaded *file) {
  if (!file->ownership)
    file->ownership = ownership_of_units(file->binary->code.units, entities_of(file), UNPACKING_LIMIT);
  return file->ownership;
}

const BindingRecord *record_of(Loaded *file) {
  if (!file->record) {
    file->record = NEW(BindingRecord);
    *file->record = read_binding_record(file->binary->elf);
  }
  return file->record;
}

size_t tracing_cost(const Loaded *file) {
  const Section *text = section_named(file->binary->elf, ".text");
  bool is_traced = file->graph && file->graph->users;
  return text && !is_traced ? text->bytes.size : 0;
}

bool depends_on(const Loaded *file, const Loaded *library) {
  Files reached = {0};
  PUSH_ALL(reached, file->needs);
  for (size_t i = 0; i < reached.count; i++)
    EACH(next, reached.items[i]->needs)
      if (!ANY(known, reached, known == next)) PUSH(reached, next);
  return ANY(known, reached, known == library);
}

bool have_other_images(const Loaded *a, const Loaded *b) {
  return holds_device_code(a->binary) && holds_device_code(b->binary) && a->home && b->home &&
         a->home != b->home;
}

bool have_other_runtimes(const Loaded *a, const Loaded *b) {
  if (a == b || !a->runtime || !b->runtime) return false;
  if (a->runtime == RUNTIME_STATIC || b->runtime == RUNTIME_STATIC) return true;
  const char *first = needed_runtime(&a->binary->dynamic), *second = needed_runtime(&b->binary->dynamic);
  return first && second && !same(first, second);
}

bool is_complete_process(const Process *process) {
  return ALL_REF(library, process->missing, is_from_nvidia(library->name));
}

bool is_part_of_joined_image(const Loaded *file) {
  return file->joined.count || section_named(file->binary->elf, STORED_KEY_SECTION) ||
         section_named(file->binary->elf, IMPORTING_SECTION);
}

static Table files_by_group(const Process *process) {
  Table groups = {0};
  EACH(file, process->files)
    EACH(joined, file->joined) {
      JoinedFiles *group = TABLE_ITEM(&groups, joined->group, JoinedFiles);
      PUSH(*group, joined);
    }
  return groups;
}

JoinedGroups place_joined_files(const Process *process) {
  JoinedGroups groups = {0};
  EACH_REF(group, files_by_group(process).entries) {
    JoinedFiles files = *(JoinedFiles *)group->value;
    const JoinedSet *set = join_files(files);
    EACH(file, files) file->uses_optimized = can_use_optimized(set, file);
    PUSH(groups, (JoinedGroup){files, set});
  }
  return groups;
}
