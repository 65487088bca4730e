#include "audit/report/graph.h"

#include "audit/report/output.h"
#include "device/arch.h"
#include "format/demangle.h"

enum { MOST_SYMBOLS = 3, LONGEST_SYMBOL = 60 };

#define FAULTY "color=red, fontcolor=red, penwidth=2"

static const char *label_of(const char *title, const char *detail) {
  Strings lines = STRINGS(title, detail);
  return dot_label(lines);
}

static const char *label_with_symbols(const char *title, Strings symbols) {
  Strings lines = STRINGS(title);
  for (size_t i = 0; i < symbols.count && i < MOST_SYMBOLS; i++)
    PUSH(lines, format("%.*s%s", LONGEST_SYMBOL, symbols.items[i],
                       strlen(symbols.items[i]) > LONGEST_SYMBOL ? "..." : ""));
  if (symbols.count > MOST_SYMBOLS) PUSH(lines, format("and %zu more", symbols.count - MOST_SYMBOLS));
  return dot_label(lines);
}

// The files that use CUDA, and those through which they are loaded.
static bool *files_to_show(const Process *process) {
  bool *shown = allocate(process->files.count, sizeof *shown);
  shown[0] = true;
  EACH(file, process->files)
    for (const Loaded *user = file->bindings ? file : NULL; user; user = user->loader)
      shown[user->order] = true;
  return shown;
}

// Whether a fault names the file as the one that suffers; and, unless `symbol` is NULL, lists that symbol.
static bool is_blamed(const Findings *findings, const Loaded *file, const char *symbol) {
  return ANY(finding, findings->all,
             is_fault(finding) && same(finding->files.entries.items[0].key, file->name) &&
                 (!symbol || table_has(&finding->symbols, symbol)));
}

static void print_file(const Loaded *file, const Findings *findings) {
  size_t n = file->order, whole = 0;
  Codes linked = {0}, unlinked = {0};
  EACH_REF(unit, file->binary->code.units) {
    whole += unit->kind == UNIT_WHOLE;
    EACH_REF(code, unit->codes) {
      if (unit->kind == UNIT_IMAGE) PUSH(linked, *code);
      if (unit->kind == UNIT_WHOLE) PUSH(unlinked, *code);
    }
  }
  printf("  subgraph cluster_%zu {\n", n);
  printf("    file%zu [label=%s, shape=box, style=\"filled,bold\", fillcolor=%s];\n", n,
         label_of(base_name(file->name), file->runtime == RUNTIME_STATIC ? "static runtime" : NULL),
         is_blamed(findings, file, NULL) ? "mistyrose, color=red" : "white");
  for (size_t i = 0; i < file->made.count; i++)
    printf("    module%zu_%zu [label=%s];\n    file%zu -> module%zu_%zu [style=invis];\n", n, i,
           label_of(module_source(file->made.items[i].module->id), NULL), n, n, i);
  if (file->joined.count && file->home == file)
    printf("    image%zu [label=%s, shape=box3d];\n", n,
           label_of("joined image", *file->joined.items[0]->group ? file->joined.items[0]->group : NULL));
  if (file->binary->code.linked.count && !file->joined.count)
    printf("    image%zu [label=%s, shape=box3d];\n", n,
           label_of(
               format("image for %s", describe_codes(linked)),
               format("%zu of %s", file->received.count, counted(file->binary->code.linked.count, "call"))));
  if (whole)
    printf("    whole%zu [label=%s, shape=box3d];\n", n,
           label_of(counted(whole, "whole-program unit"), describe_codes(unlinked)));
  puts("  }");
}

// Draws an arrow to each joined file that defines device symbols which this one needs.
static void print_device_needs(const Process *process, const Loaded *file) {
  EACH(joined, file->joined) {
    JoinedSuppliers own = suppliers_among(file->joined);
    Strings outside = missing_symbols(joined, &own);
    EACH(other, process->files) {
      if (other->home != file->home || other == file) continue;
      JoinedFiles both = {0};
      PUSH(both, joined);
      EACH(theirs, other->joined) PUSH(both, theirs);
      JoinedSuppliers with_other = suppliers_among(both);
      Strings still_missing = missing_symbols(joined, &with_other), supplied = {0};
      EACH(name, outside)
        if (!contains(still_missing, name)) PUSH(supplied, name);
      if (supplied.count)
        printf("  file%zu -> file%zu [label=%s, color=blue, fontcolor=blue, constraint=false];\n",
               file->order, other->order, label_with_symbols("device code uses", supplied));
    }
  }
}

// Joined files are drawn with one image, in the first of them.
static const Loaded *holder_of_image(const Loaded *file) {
  return file->joined.count && file->home ? file->home : file;
}

static void print_edges(const Process *process, const Loaded *file, const bool *shown,
                        const Findings *findings) {
  size_t n = file->order;
  EACH(library, file->needs)
    if (shown[library->order]) printf("  file%zu -> file%zu [color=gray50];\n", n, library->order);
  for (size_t i = 0; i < file->made.count; i++) {
    const Call *call = &file->made.items[i];
    bool faulty = is_blamed(findings, file, registrar_of(call->module->id));
    if (call->receiver && call->receiver->binary->code.linked.count)
      printf("  module%zu_%zu -> image%zu [%s];\n", n, i, holder_of_image(call->receiver)->order,
             faulty ? FAULTY : "color=black");
    else if (faulty)
      printf("  module%zu_%zu [" FAULTY "];\n", n, i);
  }
  print_device_needs(process, file);
  Strings *imports = allocate(process->files.count, sizeof *imports);
  for (size_t i = 1; file->bindings && i < file->binary->symbols.count; i++) {
    const Loaded *source = file->bindings[i].file;
    const char *name = file->binary->symbols.items[i].name;
    bool imported = source && !file->binary->symbols.items[i].defined;
    if (imported && holds_device_code(source->binary) && !is_registration_symbol(name) &&
        !is_blamed(findings, file, name))
      PUSH(imports[source->order], name);
  }
  for (size_t i = 0; i < process->files.count; i++)
    if (imports[i].count)
      printf("  file%zu -> file%zu [label=%s, style=dashed, color=gray50, fontcolor=gray30, "
             "constraint=false];\n",
             n, i, label_with_symbols("binds", demangle_all(imports[i])));
}

static void print_fault(const Process *process, const Finding *finding, size_t number) {
  Strings subjects = MAP(Strings, name, readable_symbols(finding),
                         registrar_id(name) ? format("module %s", module_source(registrar_id(name))) : name);
  printf("  fault%zu [label=%s, shape=note, " FAULTY "];\n", number,
         label_with_symbols(explanation_of(finding)->id, subjects));
  EACH(file, process->files) {
    if (!table_has(&finding->files, file->name)) continue;
    bool suffers = same(finding->files.entries.items[0].key, file->name);
    printf("  fault%zu -> file%zu [color=red, dir=%s];\n", number, file->order, suffers ? "back" : "forward");
  }
}

void print_graph(const Process *process, const Findings *findings) {
  const bool *shown = files_to_show(process);
  puts("digraph cudasep {\n"
       "  graph [fontname=Helvetica, style=\"filled,rounded\", color=gray80, fillcolor=gray96];\n"
       "  node [fontname=Helvetica, fontsize=11];\n"
       "  edge [fontname=Helvetica, fontsize=9];");
  EACH(file, process->files)
    if (shown[file->order]) print_file(file, findings);
  EACH(file, process->files)
    if (shown[file->order]) print_edges(process, file, shown, findings);
  size_t number = 0;
  EACH(finding, findings->all)
    if (is_fault(finding)) print_fault(process, finding, number++);
  puts("}");
}
