// The notes that belong to no family of faults: several CUDA runtimes, the driver's legacy entry points, and
// libraries that cannot be found.
#include "audit/checks/judge.h"

#include "audit/load/legacy_driver.h"
#include "cuda/runtime_releases.h"

// Each runtime keeps its own last error. NVIDIA's libraries return their errors to the caller, so their
// runtimes do not count.
static void note_runtimes(Findings *findings, const Process *process) {
  Strings names = {0};
  const Loaded *first = NULL;
  bool several = false;
  EACH(file, process->files) {
    if (!file->runtime || is_from_nvidia(file->name)) continue;
    PUSH(names, file->name);
    several |= first && have_other_runtimes(first, file);
    // A file that names no runtime agrees with any shared one, so it is no use to compare with.
    if (!first || (first->runtime == RUNTIME_SHARED && !needed_runtime(&first->binary->dynamic)))
      first = file;
  }
  const char *message = format("%s do not share one CUDA runtime", list_briefly(names));
  if (!several) return;
  EACH(name, names) add_finding(findings, SEVERAL_RUNTIMES, message, name, NULL, NULL);
}

// A runtime of another major release is no substitute, although users often expect it to be.
static const char *missing_library_text(const Process *process, const char *name) {
  const Loaded *runtime = FIND(file, process->files, is_shared_runtime(file->binary->dynamic.name));
  unsigned wanted = is_shared_runtime(name) ? release_of_runtime(name) : 0;
  unsigned present = runtime ? release_of_runtime(runtime->binary->dynamic.name) : 0;
  if (!wanted || !present || wanted == present) return format("%s cannot be found", name);
  return format("%s cannot be found, and the process's CUDA runtime %s is too %s to stand in for it", name,
                runtime->name, present < wanted ? "old" : "new");
}

void add_notes(Findings *findings, const Process *process) {
  note_runtimes(findings, process);
  EACH(file, process->files) {
    const char *name = file->name;
    EACH(call, legacy_driver_calls(file))
      add_finding(findings, LEGACY_DRIVER_API, format("%s uses legacy entry points of the driver", name),
                  name, NULL, call);
  }
  EACH_REF(library, process->missing)
    add_finding(findings, LIBRARY_NOT_FOUND, missing_library_text(process, library->name),
                library->needed_by->name, NULL, NULL);
}
