#include "base/background.h"

#include "base/base.h"
#include <pthread.h>
#include <signal.h>

struct Background {
  void (*work)(void *context);
  void *context;
  pthread_t thread;
};

// Only the main thread may exit, since the handlers at exit stop its children.
static void *run_work(void *argument) {
  const Background *background = argument;
  const char *error = failure_of(background->work, background->context);
  return error ? strdup(error) : NULL;
}

Background *start_background(void (*work)(void *context), void *context) {
  Background *background = NEW(Background);
  *background = (Background){.work = work, .context = context};
  // The new thread inherits a mask that blocks every signal. Signals thus go to the main thread, which acts
  // on them while it waits for its children.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  int error = pthread_create(&background->thread, NULL, run_work, background);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error)
    fail("cannot start a thread: %s; raise the limit of processes, or run fewer jobs", strerror(error));
  return background;
}

void finish_background(Background *background) {
  void *error = NULL;
  pthread_join(background->thread, &error);
  if (error) fail("%s", (const char *)error);
}
