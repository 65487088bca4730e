// Runs commands side by side, within make's jobserver where there is one.
#pragma once
#include "base/spawn.h"

typedef struct Job {
  Command command;
  VECTOR(const struct Job *) after; // it starts only once these have succeeded
  // Either may be NULL. They run in this process, and fail the job by setting the command's status.
  bool (*prepare)(struct Job *job);  // says whether the command is still to run
  void (*conclude)(struct Job *job); // after the command, whatever its status
  void *context;
  // For a command that can run several threads: it gets up to `most_threads` of the slots that are free when
  // it starts. `prepare` finds their number in `threads`, where 0 means one for each processor.
  size_t most_threads, threads;
  size_t slots; // that it holds while it runs
  enum { JOB_WAITING, JOB_RUNNING, JOB_DONE } state;
} Job;

typedef VECTOR(Job *) Jobs;

// Called after each job, and each second.
typedef struct {
  void (*show)(void *context);
  void *context;
} Progress;

// Starts the jobs in their order, with at most `limit` slots in use (0: one for each processor). After a
// failure no more start. `progress` may be NULL.
void run_jobs(Jobs jobs, size_t limit, const Progress *progress);
