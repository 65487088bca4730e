// Symbols that the loader will not find, where the cause lies in CUDA: a function that the process's runtime
// lacks, or a kernel or device variable that its file does not export. A shared library links with such
// symbols undefined, so the first sign is "undefined symbol" when it is loaded.
#include "audit/checks/judge.h"

#include "cuda/runtime_releases.h"

typedef VECTOR(Definition) References; // each a file, and one of its undefined symbols

static const Symbol *symbol_of(Definition reference) {
  return &reference.file->binary->symbols.items[reference.symbol];
}

// Only the files that use CUDA have been bound. Of any other, this gives each reference that could be to a
// kernel. Those to the system's libraries have versions.
static References doubtful_references(const Process *process) {
  References references = {0};
  EACH(file, process->files) {
    if (is_from_nvidia(file->name)) continue;
    for (size_t i = 1; i < file->binary->symbols.count; i++) {
      const Symbol *symbol = &file->binary->symbols.items[i];
      const char *version = file->binary->versions[i];
      if (symbol->defined || symbol->bind != STB_GLOBAL) continue;
      bool is_doubtful = file->bindings ? !file->bindings[i].file : !version || is_shared_runtime(version);
      if (is_doubtful) PUSH(references, (Definition){file, i});
    }
  }
  return references;
}

// The names among the references that some file exports, in whatever scope.
static Table exported_names(const Process *process, References references) {
  Table wanted = {0}, exported = {0};
  EACH_REF(reference, references) table_add(&wanted, symbol_of(*reference)->name, NULL);
  EACH(file, process->files)
    EACH_REF(symbol, file->binary->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL && table_has(&wanted, symbol->name))
        table_add(&exported, symbol->name, NULL);
  return exported;
}

static bool has_program(const Process *process) { return process->files.items[0]->binary->dynamic.program; }

// A kernel's or device variable's name -> the Loaded that registers it
static Table holders_of_entities(const Process *process) {
  Table holders = {0};
  EACH(file, process->files) {
    if (!holds_device_code(file->binary) || is_from_nvidia(file->name)) continue;
    // Without -rdc a variable is local to its source. A program that was not named may well have a host
    // variable of the same name.
    bool counts_variables = file->made.count || has_program(process);
    EACH_REF(entity, entities_of(file))
      if (entity->kernel || counts_variables) table_add(&holders, entity->name, file);
  }
  return holders;
}

static const Loaded *shared_runtime_among(Files files) {
  return FIND(file, files, is_shared_runtime(file->binary->dynamic.name));
}

static void report_no_runtime(Findings *findings, const Process *process, Definition reference) {
  const char *name = reference.file->name;
  const Loaded *out_of_sight = shared_runtime_among(process->files), *program = process->files.items[0];
  const char *cause = "the process has none";
  if (out_of_sight)
    cause = format("cannot see %s, which was opened later or with RTLD_LOCAL", out_of_sight->name);
  else if (program->runtime == RUNTIME_STATIC)
    cause = format("the one in %s is static, and so serves no other file", program->name);
  add_finding(findings, NO_RUNTIME, format("%s is linked to no CUDA runtime, and %s", name, cause), name,
              NULL, symbol_of(reference)->name);
}

static void judge_runtime_function(Findings *findings, const Process *process, Definition reference) {
  const Loaded *file = reference.file;
  const char *function = symbol_of(reference)->name, *own = needed_runtime(&file->binary->dynamic);
  const Loaded *runtime = shared_runtime_among(own ? file->needs : *file->scope);
  if (!runtime) {
    // A library may leave the runtime to its program, so only a whole process shows that it has none.
    if (has_program(process)) report_no_runtime(findings, process, reference);
    return;
  }
  if (was_removed_by(function, release_of_runtime(runtime->binary->dynamic.name)))
    add_finding(
        findings, RUNTIME_TOO_NEW,
        format("the CUDA runtime %s is too new for %s: it no longer has functions that the file calls",
               runtime->name, file->name),
        file->name, runtime->name, function);
  else
    add_finding(findings, RUNTIME_TOO_OLD,
                format("the CUDA runtime %s is too old for %s: it lacks functions that the file calls",
                       runtime->name, file->name),
                file->name, runtime->name, function);
}

static void report_hidden(Findings *findings, Definition reference, const Loaded *holder) {
  const char *name = reference.file->name;
  const char *message =
      holder == reference.file
          ? format("%s names kernels or device variables that are local to another of its own sources", name)
          : format("%s names kernels or device variables that %s has, and does not export", name,
                   holder->name);
  add_finding(findings, HIDDEN_KERNEL, message, name, holder->name, symbol_of(reference)->name);
}

void judge_unresolved(Findings *findings, const Process *process) {
  // A library that cannot be found may define anything.
  bool lacks_runtime = ANY_REF(library, process->missing, is_shared_runtime(library->name));
  References references = is_complete_process(process) ? doubtful_references(process) : (References){0};
  if (!references.count) return;
  Table exported = exported_names(process, references), holders = holders_of_entities(process);
  EACH_REF(reference, references) {
    const char *name = symbol_of(*reference)->name;
    bool is_exported = table_has(&exported, name);
    if (is_function_of_some_runtime(name, reference->file->binary->versions[reference->symbol])) {
      if (!lacks_runtime && (reference->file->bindings || !is_exported))
        judge_runtime_function(findings, process, *reference);
    } else if (!is_exported && table_has(&holders, name)) {
      report_hidden(findings, *reference, table_get(&holders, name));
    }
  }
}
