#include "base/jobs.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

enum { JOB_LIMIT = 64 };

// This process has one slot of its own; each further job needs a token from make's pipe.
static int token_pipe = -1;
static char tokens[JOB_LIMIT];
static size_t token_count;

static void keep_tokens(size_t count) {
  while (token_count > count)
    if (write(token_pipe, &tokens[--token_count], 1) != 1) warn("cannot give a job slot back to make");
}

static void return_tokens(void) { keep_tokens(0); }

static bool take_token(void) {
  if (read(token_pipe, &tokens[token_count], 1) != 1) return false;
  token_count++;
  return true;
}

typedef struct {
  const char *name;
  long parent;
} ProcessStatus;

// The file reads: 12 (make) S 11 ...
static ProcessStatus status_of(long process) {
  char text[512] = "";
  int file = open(format("/proc/%ld/stat", process), O_RDONLY | O_CLOEXEC);
  const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
  if (file >= 0) close(file);
  if (!name_end) return (ProcessStatus){"", 0};
  return (ProcessStatus){text_before(text + strcspn(text, "(") + 1, ")"),
                         strtol(name_end + strlen(") S"), NULL, 10)};
}

// Finds the pipe of a jobserver that MAKEFLAGS names by two descriptors. Before version 4.4, make closes
// those for any command that it does not take for a sub-make, and this process may have unrelated files under
// the same numbers. So the pipe is looked up in the make process itself, through /proc.
static const char *inherited_pipe(long reader, long writer) {
  for (long process = getppid(); process > 0;) {
    ProcessStatus status = status_of(process);
    const char *path = format("/proc/%ld/fd/%ld", process, reader);
    if (MATCHES_ONE_OF(status.name, "make", "make-*", "gmake", "remake", "cargo") &&
        is_same_file(path, format("/proc/%ld/fd/%ld", process, writer)))
      return path;
    process = status.parent;
  }
  return NULL;
}

// The pipe is opened anew, since making make's own descriptor non-blocking would disturb make.
static void open_jobserver(const char *address) {
  const char *path = after(address, "fifo:");
  char *comma;
  long reader = strtol(address, &comma, 10);
  struct stat one;
  if (!path && *comma == ',') path = inherited_pipe(reader, strtol(comma + 1, NULL, 10));
  if (!path || stat(path, &one) != 0 || !S_ISFIFO(one.st_mode)) return;
  token_pipe = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  atexit(return_tokens);
}

static size_t processor_count(void) {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? (size_t)CPU_COUNT(&processors)
                                                                   : JOB_LIMIT;
}

typedef struct {
  size_t limit, used;
  bool is_limited; // by the caller or by make, and not just by the number of processors
} Slots;

// Reads make's limit from MAKEFLAGS, and joins its jobserver.
static Slots open_slots(size_t limit) {
  Strings flags = split(environment_or("MAKEFLAGS", ""), ' ');
  const char *address = NULL; // of several, the last counts
  size_t make_jobs = 0;
  EACH(flag, flags) {
    if (same(flag, "--")) break; // variables follow
    if (after(flag, "--jobserver-auth=")) address = after(flag, "--jobserver-auth=");
    if (starts_with(flag, "-j")) make_jobs = strtoul(flag + 2, NULL, 10);
  }
  if (address && token_pipe < 0) open_jobserver(address);
  Slots slots = {.limit = limit ? limit : processor_count(),
                 .is_limited = limit || make_jobs || token_pipe >= 0};
  if (make_jobs && make_jobs < slots.limit) slots.limit = make_jobs;
  if (slots.limit > JOB_LIMIT) slots.limit = JOB_LIMIT;
  return slots;
}

// Says whether `count` slots may be in use at once. It takes the tokens that make wants for them.
static bool can_use(const Slots *slots, size_t count) {
  if (count > slots->limit) return false;
  while (token_pipe >= 0 && token_count + 1 < count)
    if (!take_token()) return false;
  return true;
}

// Divides the free slots evenly between this job and the other threaded ones that wait.
static void grant_threads(Job *job, Jobs jobs, const Slots *slots) {
  size_t sharers = 1;
  EACH(other, jobs) sharers += other != job && other->state == JOB_WAITING && other->most_threads;
  size_t share = (slots->limit - slots->used + sharers - 1) / sharers;
  while (job->slots < share && can_use(slots, slots->used + job->slots + 1)) job->slots++;
  bool has_every_processor = job->slots == processor_count();
  if (!has_every_processor && job->slots > job->most_threads) job->slots = job->most_threads;
  job->threads = has_every_processor ? 0 : job->slots;
}

static bool is_ready(const Job *job) {
  return job->state == JOB_WAITING && ALL(earlier, job->after, earlier->state == JOB_DONE);
}

// The first job that can start, or NULL. Finished jobs are dropped from the front of `rest`, to keep later
// searches short.
static Job *next_ready(Jobs *rest) {
  while (rest->count && rest->items[0]->state == JOB_DONE) {
    rest->items++;
    rest->count--;
  }
  return FIND(job, *rest, is_ready(job));
}

// Returns false if the job has failed before its command could start.
static bool start_job(Job *job, Jobs jobs, Slots *slots) {
  job->slots = 1;
  if (job->most_threads && slots->is_limited) grant_threads(job, jobs, slots);
  if (job->prepare && !job->prepare(job)) {
    job->state = JOB_DONE;
    return job->command.status == 0;
  }
  start_command(&job->command);
  job->state = JOB_RUNNING;
  slots->used += job->slots;
  return true;
}

// Returns whether the job has succeeded.
static bool end_job(Job *job, Slots *slots) {
  job->state = JOB_DONE;
  if (job->conclude) job->conclude(job);
  slots->used -= job->slots;
  return job->command.status == 0;
}

void run_jobs(Jobs jobs, size_t limit, const Progress *progress) {
  Slots slots = open_slots(limit);
  for (bool failed = false;;) {
    Job *ready = failed ? NULL : next_ready(&jobs);
    if (ready && can_use(&slots, slots.used + 1)) {
      failed = !start_job(ready, jobs, &slots);
      continue;
    }
    keep_tokens(slots.used ? slots.used - 1 : 0);
    if (!slots.used) return;
    bool wants_token = ready && slots.used < slots.limit;
    const Command *ended = await_command(wants_token ? token_pipe : -1, progress);
    Job *job = FIND(other, jobs, &other->command == ended);
    if (job && !end_job(job, &slots)) failed = true;
    if (progress) progress->show(progress->context);
  }
}
