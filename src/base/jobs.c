#include "base/jobs.h"

#include "base/text.h"
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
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

// The pipe is opened anew, since making make's own descriptor non-blocking would disturb make.
static void open_jobserver(const char *address) {
  const char *path = after(address, "fifo:");
  char *comma;
  long reader = strtol(address, &comma, 10);
  struct stat one, other;
  if (!path && *comma == ',') {
    // make closes both ends for a command that it does not take for a sub-make, and still names them.
    int writer = (int)strtol(comma + 1, NULL, 10);
    if (fstat((int)reader, &one) != 0 || fstat(writer, &other) != 0 || one.st_ino != other.st_ino) return;
    path = format("/proc/self/fd/%ld", reader);
  }
  if (!path || stat(path, &one) != 0 || !S_ISFIFO(one.st_mode)) return;
  token_pipe = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  atexit(return_tokens);
}

static size_t slots_allowed(size_t limit) {
  cpu_set_t processors;
  if (!limit)
    limit = sched_getaffinity(0, sizeof processors, &processors) == 0 ? (size_t)CPU_COUNT(&processors)
                                                                      : JOB_LIMIT;
  Strings flags = split(environment("MAKEFLAGS") ? environment("MAKEFLAGS") : "", ' ');
  const char *address = NULL; // of several, the last counts
  size_t make_jobs = 0;
  EACH(flag, flags) {
    if (same(*flag, "--")) break; // variables follow
    if (after(*flag, "--jobserver-auth=")) address = after(*flag, "--jobserver-auth=");
    if (starts_with(*flag, "-j")) make_jobs = strtoul(*flag + 2, NULL, 10);
  }
  if (address && token_pipe < 0) open_jobserver(address);
  if (make_jobs && make_jobs < limit) limit = make_jobs;
  return limit < JOB_LIMIT ? limit : JOB_LIMIT;
}

static bool is_ready(const Job *job) {
  EACH(earlier, job->after)
    if ((*earlier)->state != JOB_DONE) return false;
  return job->state == JOB_WAITING;
}

// `rest` loses the jobs at its front that are done.
static Job *next_ready(Jobs *rest) {
  while (rest->count && rest->items[0]->state == JOB_DONE) rest->items++, rest->count--;
  EACH(job, *rest)
    if (is_ready(*job)) return *job;
  return NULL;
}

void run_jobs(Jobs jobs, size_t limit, Meanwhile meanwhile) {
  limit = slots_allowed(limit);
  bool failed = false;
  for (size_t running = 0;;) {
    Job *ready;
    while ((ready = failed ? NULL : next_ready(&jobs)) && running < limit &&
           (token_pipe < 0 || running <= token_count || take_token())) {
      start_command(&ready->command);
      ready->state = JOB_RUNNING;
      running++;
    }
    keep_tokens(running ? running - 1 : 0);
    // While jobs wait for a slot, this process must be free to start them.
    if (meanwhile.run && !ready) {
      meanwhile.run(meanwhile.context);
      meanwhile.run = NULL;
    }
    if (!running) return;
    const Command *ended = await_command(ready && running < limit ? token_pipe : -1, meanwhile.show_progress);
    EACH(job, jobs) {
      if (&(*job)->command != ended) continue;
      (*job)->state = JOB_DONE;
      failed |= ended->status != 0;
      running--;
      break;
    }
    if (meanwhile.show_progress) meanwhile.show_progress(meanwhile.progress_context);
  }
}
