#include "audit/load/process.h"

#include "audit/code/guards.h"
#include "audit/code/pages.h"
#include "base/text.h"

Entities entities_of(Loaded *file) {
  if (!file->host) {
    file->host = read_host_code(file->binary);
    file->entities = find_entities(file->host);
    forget_pages(file->binary->elf->bytes);
  }
  return file->entities;
}

const CallGraph *graph_of(Loaded *file) {
  Entities entities = entities_of(file);
  if (!file->graph) file->graph = build_call_graph(file->host, entities);
  return file->graph;
}

size_t tracing_cost(const Loaded *file) {
  const Section *text = section_named(file->binary->elf, ".text");
  return text && !file->graph ? text->bytes.size : 0;
}

bool is_guard_in(Loaded *file, size_t symbol) {
  if (!file->guards) file->guards = find_guards(graph_of(file));
  return file->guards[symbol];
}

bool have_other_images(const Loaded *a, const Loaded *b) {
  return holds_device_code(a->binary) && holds_device_code(b->binary) && a->home && b->home &&
         a->home != b->home;
}

bool have_other_runtimes(const Loaded *a, const Loaded *b) {
  if (a == b || !a->runtime || !b->runtime) return false;
  if (a->runtime == RUNTIME_STATIC || b->runtime == RUNTIME_STATIC) return true;
  const char *first = shared_runtime_name(a->binary), *second = shared_runtime_name(b->binary);
  return first && second && !same(first, second);
}

bool is_complete_process(const Process *process) {
  EACH(library, process->missing)
    if (!is_from_nvidia(library->name)) return false;
  return true;
}
