#include "link/compile/stepwise.h"

#include "base/file.h"
#include "base/jobs.h"
#include "device/cache.h"
#include "device/object.h"
#include "format/elf_draft.h"
#include "link/compile/step_keys.h"
#include "link/nvidia/toolkit.h"
#include <fcntl.h>
#include <limits.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Run Run;

typedef struct {
  Job job;
  Run *run;
  const CompileStep *step;
  Digest key;
  bool has_key;
} Task;

struct Run {
  const Compilation *what;
  const CompileSteps *steps;
  VECTOR(Task *) tasks; // one for each step
  Bytes guessed_id;     // that of the last compile, so that cicc need not wait for cudafe++
  bool guessed_wrong, is_spoilt;
  // In an incremental compile the host compiler runs beside the device tools, with an empty fat binary, and
  // the real one is put into its object afterwards. The *survey* preprocesses its input, to find the key for
  // the cache.
  const char *host_object, *host_input, *packed_source, *stub;
  RealCompile real_host;
  Job *host_survey;
  Digest host_outline;
  int stub_watch;
  Bytes stub_seen;
};

static Strings temporaries; // static, for the handler at exit

static void remove_temporaries(void) {
  while (temporaries.count) remove(temporaries.items[--temporaries.count]);
}

static const char *temporary(const Run *run, const char *suffix) {
  PUSH(temporaries, format("%s.%s", run->what->object, suffix));
  return LAST(temporaries);
}

static Task *task_of_kind(const Run *run, StepKind kind) {
  return run->tasks.items[step_of_kind(run->steps, kind) - run->steps->steps.items];
}

// The task whose output is among this one's words, or NULL.
static Task *supplier_of(const Task *task) {
  return FIND(other, task->run->tasks, other != task && contains(task->step->argv, other->step->output));
}

static Bytes copy_of_file(const char *path) {
  return is_file(path) ? bytes_of_text(file_text(path)) : (Bytes){0};
}

static bool is_unchanged(const char *path, Bytes before) { return same_bytes(copy_of_file(path), before); }

static void spoil(Task *task) {
  task->run->is_spoilt = true;
  task->job.command.status = 1;
}

static Digest id_key(const Compilation *what) {
  return digest_of_text(format("module id 1 %s\n%s\n%s", real_path("."), what->source, what->identity));
}

static void check_guess(Job *job) {
  Task *task = job->context;
  Run *run = task->run;
  const char *file = value_after(task->step->argv, "--module_id_file_name");
  if (job->command.status || is_unchanged(file, run->guessed_id)) return;
  run->guessed_wrong = run->guessed_id.size;
  run->guessed_id = copy_of_file(file);
  cache_bytes(id_key(run->what), run->guessed_id);
  if (run->guessed_wrong) spoil(task);
}

static bool list_dependencies(Job *job) {
  Task *task = job->context;
  const Compilation *what = task->run->what;
  NvccLine line = read_nvcc_line(strings_from(what->nvcc_argv, 1));
  const char *target = option_value(&line, "--dependency-target-name");
  if (!target) target = what->object;
  const char *folder = option_value(&line, "--output-directory"); // nvcc puts it before any target
  if (!write_dependencies(task->run->steps, &line, what->source,
                          folder ? format("%s/%s", folder, target) : target))
    spoil(task);
  return false;
}

static void conclude_device_code(Job *job) {
  Task *task = job->context;
  if (!job->command.status && task->run->what->maps.count)
    map_line_table(task->run->what->maps, task->step->output);
  // await_stub() waits for this file to be closed. If cicc has failed before writing it, this ends the wait.
  const char *stub = value_after(task->step->argv, "--stub_file_name");
  close(open(stub, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
}

static bool take_from_cache(Task *task) {
  if (!task->has_key || !restore_from_cache(task->key, value_after(task->job.command.argv, "-o")))
    return false;
  explain("%s came from the cache", task->step->output);
  return true;
}

// A step that printed a warning is not cached, since the warning quotes line numbers that the key does not
// cover.
static void store_output(Job *job) {
  Task *task = job->context;
  if (task->has_key && !job->command.status && !*job->command.printed)
    cache_bytes(task->key, map_file(value_after(job->command.argv, "-o")));
}

static bool prepare_assembly(Job *job) {
  Task *task = job->context;
  task->has_key =
      assembly_key(task->step, task->run->what->toolkit_version, supplier_of(task)->step->output, &task->key);
  return !take_from_cache(task);
}

static void find_host_key(Task *task) {
  const Run *run = task->run;
  const Job *survey = run->host_survey;
  task->has_key = survey->state == JOB_DONE && !survey->command.status && !*survey->command.printed &&
                  host_key(&run->real_host, step_of_kind(run->steps, HOST_FRONT_END)->output, run->host_input,
                           &task->key);
}

static bool prepare_host_compile(Job *job) {
  find_host_key(job->context);
  return !take_from_cache(job->context);
}

// Called once all jobs have ended, because the survey that gives the key may end after the compile.
static void store_host_object(Task *task) {
  if (!task->job.command.printed) return; // it did not run
  if (!task->has_key) find_host_key(task);
  store_output(&task->job);
  cache_bytes(task->run->host_outline, bytes_of_text("seen"));
}

static void await_stub(void *argument) {
  const Run *run = argument;
  _Alignas(struct inotify_event) char events[4096];
  for (ssize_t size; (size = read(run->stub_watch, events, sizeof events)) > 0;)
    for (const char *at = events; at < events + size;) {
      const struct inotify_event *event = (const void *)at;
      if (!event->len || same(event->name, base_name(run->stub))) return; // with no name, events were lost
      at += sizeof *event + event->len;
    }
}

// If the cache has never seen host code with this outline, it cannot have the object. The host compiler then
// starts at once, and does not wait for the survey.
static bool prepare_survey(Job *job) {
  Run *run = job->context;
  run->stub_seen = copy_of_file(run->stub);
  run->host_outline = outline_key(step_of_kind(run->steps, HOST_FRONT_END)->output);
  if (!cached(run->host_outline).size) task_of_kind(run, HOST_COMPILE)->job.after.count = 0;
  return true;
}

static Job *extra_job(Run *run, Strings argv) {
  Job *job = NEW(Job);
  *job = (Job){.command = {.argv = argv, .captures = CAPTURE_ERRORS}, .context = run};
  add_all(&job->command.environment, run->steps->environment);
  return job;
}

static Task *new_task(Run *run, const CompileStep *step) {
  Task *task = NEW(Task);
  *task =
      (Task){.job = *extra_job(run, mapped_command(run->what->maps, step->argv)), .run = run, .step = step};
  task->job.context = task;
  const char *folder = step->kind == DEVICE_FRONT_END ? mapped_working_folder(run->what->maps) : NULL;
  if (folder) PUSH(task->job.command.environment, folder);
  if (step->kind == HOST_FRONT_END || step->kind == DEVICE_FRONT_END) ask_for_huge_pages(&task->job.command);
  return task;
}

static void wait_for_all(Task *task, StepKind first, StepKind last) {
  EACH(other, task->run->tasks)
    if (other->step->kind >= first && other->step->kind <= last) PUSH(task->job.after, &other->job);
}

static void connect_task(Task *task, const char *guess_file) {
  Job *job = &task->job;
  Task *supplier = supplier_of(task);
  bool uses_cache = task->run->what->is_incremental;
  if (supplier) PUSH(job->after, &supplier->job);
  switch (task->step->kind) {
  case PREPROCESS:
    break;
  case LIST_DEPENDENCIES:
    wait_for_all(task, PREPROCESS, PREPROCESS);
    job->prepare = list_dependencies;
    break;
  case HOST_FRONT_END:
    if (uses_cache) job->conclude = check_guess;
    break;
  case DEVICE_FRONT_END:
    if (guess_file)
      job->command.argv = with_value(job->command.argv, "--module_id_file_name", guess_file);
    else
      wait_for_all(task, HOST_FRONT_END, HOST_FRONT_END);
    job->conclude = conclude_device_code;
    break;
  case ASSEMBLE:
    if (!supplier) wait_for_all(task, DEVICE_FRONT_END, DEVICE_FRONT_END);
    if (uses_cache && supplier) job->prepare = prepare_assembly;
    job->conclude = store_output;
    break;
  case PACK:
    wait_for_all(task, DEVICE_FRONT_END, ASSEMBLE);
    break;
  case HOST_COMPILE:
    wait_for_all(task, PACK, PACK);
    break;
  }
}

static Task *writer_of_stub(const Run *run) {
  const char *name = value_after(step_of_kind(run->steps, HOST_FRONT_END)->argv, "--stub_file_name");
  return FIND(task, run->tasks,
              task->step->kind == DEVICE_FRONT_END &&
                  same(base_name(value_after(task->step->argv, "--stub_file_name")), base_name(name)));
}

// Lets the host compiler start as soon as cicc has written the stub file, which it does halfway through its
// work. Adds three jobs: one packs an empty fat binary, one waits for the stub file, and one is the survey.
static void start_host_early(Run *run, Task *writer, Jobs *jobs) {
  Task *host = task_of_kind(run, HOST_COMPILE), *pack = task_of_kind(run, PACK);
  run->host_object = temporary(run, "host.o");
  run->host_input = temporary(run, "host.ii");
  run->packed_source = temporary(run, "packed.c");
  run->stub = value_after(writer->step->argv, "--stub_file_name");

  Job *empty = extra_job(run, STRINGS(pack->step->argv.items[0], "-64", "--device-c"));
  EACH(word, pack->job.command.argv) {
    if (!starts_with(word, EMBED_OPTION)) continue;
    PUSH(empty->command.argv, word);
    *PLACE(word) = format(EMBED_OPTION "%s", run->packed_source);
  }
  // The waiting job comes after cicc in the list, and depends on all that cicc does. So it cannot start
  // first, take the only job slot, and wait for ever.
  Job *wait = extra_job(run, (Strings){0});
  wait->command = (Command){.function = await_stub, .argument = run};
  PUSH_ALL(wait->after, writer->job.after);
  PUSH(wait->after, &task_of_kind(run, HOST_FRONT_END)->job);
  PUSH(wait->after, empty);
  run->host_survey =
      extra_job(run, preprocessing_command(&run->real_host, host->job.command.argv, run->host_input));
  run->host_survey->prepare = prepare_survey;
  PUSH(run->host_survey->after, wait);

  host->job.command.argv = with_value(host->job.command.argv, "-o", run->host_object);
  host->job.after.count = 0;
  PUSH(host->job.after, run->host_survey);
  host->job.prepare = prepare_host_compile;
  PUSH(*jobs, empty);
  PUSH(*jobs, wait);
  PUSH(*jobs, run->host_survey);
}

static const char *without_data(const char *packed_source) {
  Strings lines = split(file_text(packed_source), '\n'), rest = {0};
  EACH(line, lines)
    if (!starts_with(line, "\".quad ") && !strstr(line, "fatbinData[")) PUSH(rest, line);
  return join(rest, "\n");
}

// Puts the real fat binary into the host object. Returns false if the early compile cannot be trusted,
// because its inputs differ from the final ones in more than the fat binary's bytes.
static bool embed_fatbin(const Run *run) {
  const CompileStep *pack = step_of_kind(run->steps, PACK);
  const ElfFile *host = read_elf(run->what->object, map_file(run->host_object));
  const Section *section = section_named(host, RELOCATABLE_CODE_SECTION);
  if (!section || section->bytes.size != FATBIN_HEADER_SIZE || !is_unchanged(run->stub, run->stub_seen) ||
      !same(without_data(run->packed_source), without_data(word_with_prefix(pack->argv, EMBED_OPTION))))
    return false;
  Bytes fatbin = map_file(pack->output);
  ElfDraft *draft = draft_copy(host);
  draft_set_contents(draft, section_index(host, section), fatbin);
  draft_append(draft, section_index(host, section), bytes_of("\0\0\0\0\0\0\0", -fatbin.size % 8));
  replace_with_draft(draft, run->what->object);
  return true;
}

static void add_jobs(Jobs *jobs, const Run *run, StepKind first, StepKind last) {
  for (StepKind kind = first; kind <= last; kind++)
    EACH(task, run->tasks)
      if (task->step->kind == kind) PUSH(*jobs, &task->job);
}

static bool has_self_contained_host_step(Run *run) {
  write_file(step_of_kind(run->steps, HOST_FRONT_END)->output, (Bytes){0}); // the driver looks for its input
  run->real_host = ask_real_compiler(task_of_kind(run, HOST_COMPILE)->job.command);
  if (!run->real_host.is_self_contained)
    explain("the host compiler always runs: it may use files that cudasep does not know of");
  return run->real_host.is_self_contained;
}

static void run_tasks(Run *run) {
  const char *guess_file = run->guessed_id.size ? temporary(run, "guessed_id") : NULL;
  if (guess_file) write_file(guess_file, run->guessed_id);
  EACH_REF(step, run->steps->steps) PUSH(run->tasks, new_task(run, step));
  EACH(task, run->tasks) connect_task(task, guess_file);
  Jobs jobs = {0};
  add_jobs(&jobs, run, PREPROCESS, DEVICE_FRONT_END);
  Task *writer = writer_of_stub(run);
  run->stub_watch = inotify_init1(IN_CLOEXEC);
  if (run->what->is_incremental && writer && has_self_contained_host_step(run) &&
      inotify_add_watch(run->stub_watch, folder_of(value_after(writer->step->argv, "--stub_file_name")),
                        IN_CLOSE_WRITE) >= 0)
    start_host_early(run, writer, &jobs);
  add_jobs(&jobs, run, HOST_COMPILE, HOST_COMPILE);
  add_jobs(&jobs, run, ASSEMBLE, PACK);
  run_jobs(jobs, run->what->is_incremental ? thread_limit(run->what->line) : 1, NULL);
  close(run->stub_watch);
  if (run->host_survey) store_host_object(task_of_kind(run, HOST_COMPILE));
}

// What nvcc would have printed: it stops at the first step that fails.
static CompileOutcome outcome_of(const Run *run) {
  Strings messages = STRINGS(run->steps->warnings);
  EACH(task, run->tasks) {
    const Command *command = &task->job.command;
    if (run->is_spoilt || task->job.state != JOB_DONE || WIFSIGNALED(command->status))
      return (CompileOutcome){0};
    if (command->printed) PUSH(messages, command->printed);
    if (command->status) return (CompileOutcome){join(messages, ""), command->status};
  }
  if (run->host_object && !embed_fatbin(run)) return (CompileOutcome){0};
  return (CompileOutcome){.messages = join(messages, "")};
}

CompileOutcome compile_stepwise(const Compilation *what) {
  CompileSteps steps = read_compile_steps(what->nvcc_argv, what->object);
  if (!steps.steps.count) return (CompileOutcome){0};
  atexit(remove_temporaries);
  add_all(&temporaries, steps.temporaries);
  Run run = {.what = what, .steps = &steps};
  if (what->is_incremental) run.guessed_id = cached(id_key(what));
  run_tasks(&run);
  if (run.guessed_wrong) {
    explain("the module has another id than before, so its steps run again");
    run = (Run){.what = what, .steps = &steps};
    run_tasks(&run);
  }
  CompileOutcome outcome = outcome_of(&run);
  remove_temporaries();
  return outcome;
}
