// The host linker reports only that a symbol is undefined. Where the cause lies in CUDA, this adds the cause
// and the cure. It runs after a link has failed, so a link that works pays nothing and gets no message.
#include "link/host_stage.h"

#include "cuda/runtime_releases.h"
#include "link/host/hidden_kernels.h"
#include "link/host/linker_errors.h"
#include "link/nvidia/recipe.h"
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NOTES = 5 };

static size_t count_cuda_sources(const Request *request) {
  size_t count = 0;
  if (request->through_nvcc)
    EACH(source, files_of_kind(&request->nvcc_line, ARGUMENT_SOURCE))
      count += is_cuda_source(&request->nvcc_line, source);
  return count;
}

bool may_fail_for_cuda(const LinkInputs *in, const Plan *plan) {
  // With --run, a failure may be the program's.
  if (in->request.through_nvcc && has_option(&in->request.nvcc_line, "--run")) return false;
  return has_device_object(plan) || runtime_on_line(in) || count_cuda_sources(&in->request) > 1 ||
         ANY(library, plan->request.libraries, library->object->has_device_code);
}

static bool has_english_messages(void) {
  const char *locale = environment_or("LC_ALL", environment_or("LC_MESSAGES", environment_or("LANG", "C")));
  return MATCHES_ONE_OF(environment_or("LANGUAGE", locale), "C", "C.*", "POSIX", "en*");
}

// A linker that wrote to a terminal, or in another language, is run again to be read. That cannot be done if
// it has read a source from the standard input.
static const char *messages_of(const Command *failed) {
  if (failed->printed && has_english_messages()) return failed->printed;
  if (contains(failed->argv, "-")) return "";
  Command *again = NEW(Command);
  again->argv = failed->argv;
  add_all(&again->environment, failed->environment);
  PUSH(again->environment, "LC_ALL=C");
  echoing_commands = false;
  return capture_command(again);
}

// The one on the line, or the one that nvcc adds; NULL if there is none.
static const InputFile *open_runtime(const LinkInputs *in) {
  const char *path = runtime_on_line(in);
  RuntimeKind kind = runtime_of_link(in);
  if (!path && kind != RUNTIME_NONE)
    path = find_file(toolkit_folders(in->request.toolkit, &in->request.nvcc_line),
                     kind == RUNTIME_STATIC ? "libcudart_static.a" : "libcudart.so");
  return path ? open_input(in->files, path) : NULL;
}

static bool has_function(const InputFile *runtime, const char *name) {
  if (runtime->archive) return ANY_REF(entry, runtime->archive->index, same(entry->symbol, name));
  return defines_symbol(lone_object(runtime)->object, name);
}

// An archive has no soname, so it is dated by the functions that CUDA 12 and 13 have removed.
static unsigned release_of(const InputFile *runtime) {
  if (!runtime->archive) return release_of_runtime(library_name(lone_object(runtime)->object));
  if (has_function(runtime, "cudaBindTexture")) return 11;
  return has_function(runtime, "cudaThreadSynchronize") ? 12 : 13;
}

static const char *runtime_cause(const InputFile *runtime, InputObjects libraries, const char *function) {
  if (!runtime)
    return format("%s is a function of the CUDA runtime, which is not on the line; add -lcudart", function);
  if (!has_function(runtime, function)) {
    if (was_removed_by(function, release_of(runtime)))
      return format("the CUDA runtime %s is too new for the code that calls %s: its release has removed that "
                    "function. Compile that code again with this toolkit, or link with the older one",
                    runtime->path, function);
    return format("the CUDA runtime %s is too old for the code that calls %s. Link with the runtime of the "
                  "toolkit that compiled that code, or compile it again with this one",
                  runtime->path, function);
  }
  const InputObject *user = FIND(library, libraries, imports_symbol(library->object, function));
  if (user && runtime->archive)
    return format("%s calls %s, and the static CUDA runtime serves no other file; link with the shared one "
                  "(-cudart shared, or -lcudart)",
                  user->object->name, function);
  return format("%s is in %s, which must come after the objects that call it", function, runtime->path);
}

typedef struct {
  const LinkInputs *in;
  Table unresolved;
  Strings causes;
} Inquiry;

static void find_causes(void *context) {
  Inquiry *inquiry = context;
  const LinkInputs *in = inquiry->in;
  InputObjects libraries = libraries_with_dependencies(in->files, in->line, output_name(in)).found;
  // One function stands for all that the runtime lacks.
  const TableEntry *function =
      FIND_REF(entry, inquiry->unresolved.entries, is_function_of_some_runtime(entry->key, NULL));
  const InputFile *runtime = function ? open_runtime(in) : NULL;
  bool names_unopened_runtime = !runtime && strstr(join(in->request.words, " "), "cudart");
  if (function && !names_unopened_runtime)
    PUSH(inquiry->causes, runtime_cause(runtime, libraries, function->key));
  add_all(&inquiry->causes,
          hidden_kernel_causes(&inquiry->unresolved, in->files, libraries, count_cuda_sources(&in->request)));
}

void exit_with_causes(const LinkInputs *in, const Command *failed) {
  if (WIFSIGNALED(failed->status)) exit_like(failed);
  Inquiry inquiry = {.in = in, .unresolved = unresolved_in_messages(messages_of(failed))};
  // An input that cannot be read must not hide the linker's own error.
  if (inquiry.unresolved.entries.count) failure_of(find_causes, &inquiry);
  for (size_t i = 0; i < inquiry.causes.count && i < MOST_NOTES; i++) note("%s", inquiry.causes.items[i]);
  if (inquiry.causes.count > MOST_NOTES)
    note("%zu more symbols have such a cause", inquiry.causes.count - MOST_NOTES);
  exit_like(failed);
}

void run_users_link(const LinkInputs *in, const Plan *plan, Strings argv) {
  bool is_explained = may_fail_for_cuda(in, plan);
  Command *link = NEW(Command);
  link->argv = argv;
  // A terminal is left to the linker, which prints in colour only there.
  if (is_explained && !isatty(STDERR_FILENO)) link->captures = CAPTURE_ERRORS;
  bool succeeded = run_command(link);
  if (link->captures) fputs(link->printed, stderr);
  if (succeeded) return;
  if (is_explained) exit_with_causes(in, link);
  exit_like(link);
}
