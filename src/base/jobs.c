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

// Before 4.4, make closes both ends for a command that it does not take for a sub-make, and MAKEFLAGS still
// has their numbers. Any program may then have a pipe of its own there, so only make's own descriptors count.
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

static size_t slots_allowed(size_t limit) {
  cpu_set_t processors;
  if (!limit)
    limit = sched_getaffinity(0, sizeof processors, &processors) == 0 ? (size_t)CPU_COUNT(&processors)
                                                                      : JOB_LIMIT;
  Strings flags = split(environment_or("MAKEFLAGS", ""), ' ');
  const char *address = NULL; // of several, the last counts
  size_t make_jobs = 0;
  EACH(flag, flags) {
    if (same(flag, "--")) break; // variables follow
    if (after(flag, "--jobserver-auth=")) address = after(flag, "--jobserver-auth=");
    if (starts_with(flag, "-j")) make_jobs = strtoul(flag + 2, NULL, 10);
  }
  if (address && token_pipe < 0) open_jobserver(address);
  if (make_jobs && make_jobs < limit) limit = make_jobs;
  return limit < JOB_LIMIT ? limit : JOB_LIMIT;
}

static bool is_ready(const Job *job) {
  return job->state == JOB_WAITING && ALL(earlier, job->after, earlier->state == JOB_DONE);
}

// `rest` loses the jobs at its front that are done.
static Job *next_ready(Jobs *rest) {
  while (rest->count && rest->items[0]->state == JOB_DONE) rest->items++, rest->count--;
  return FIND(job, *rest, is_ready(job));
}

void run_jobs(Jobs jobs, size_t limit, const Progress *progress) {
  limit = slots_allowed(limit);
  bool failed = false;
  for (size_t running = 0;;) {
    Job *ready;
    while ((ready = failed ? NULL : next_ready(&jobs)) && running < limit &&
           (token_pipe < 0 || running <= token_count || take_token())) {
      if (ready->prepare && !ready->prepare(ready)) {
        ready->state = JOB_DONE;
        failed |= ready->command.status != 0;
        continue;
      }
      start_command(&ready->command);
      ready->state = JOB_RUNNING;
      running++;
    }
    keep_tokens(running ? running - 1 : 0);
    if (!running) return;
    const Command *ended = await_command(ready && running < limit ? token_pipe : -1, progress);
    EACH(job, jobs) {
      if (!ended || &job->command != ended) continue;
      job->state = JOB_DONE;
      if (job->conclude) job->conclude(job);
      failed |= ended->status != 0;
      running--;
      break;
    }
    if (progress) progress->show(progress->context);
  }
}
