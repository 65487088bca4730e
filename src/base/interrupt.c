#include "base/interrupt.h"

#include "base/base.h"

static volatile sig_atomic_t pending;
static int final_signal;

static void remember(int number) { pending = number; }

// With SIGXFSZ caught, a write past the file size limit returns an error, which is reported with the file's
// name. SIG_IGN would do that too, but children would inherit it.
static void let_the_write_fail(int number) { (void)number; }

static void raise_final_signal(void) {
  if (!final_signal) return;
  sigset_t none;
  sigemptyset(&none);
  signal(final_signal, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);
  raise(final_signal);
}

static void handle_unless_ignored(int number, void (*handler)(int)) {
  struct sigaction old, action = {.sa_handler = handler};
  if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN) sigaction(number, &action, NULL);
}

void defer_interrupts(void) {
  static bool done;
  if (done) return;
  done = true;
  atexit(raise_final_signal); // registered before any clean-up, so it runs after them
  static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
  for (size_t i = 0; i < LENGTH(fatal); i++) handle_unless_ignored(fatal[i], remember);
  handle_unless_ignored(SIGXFSZ, let_the_write_fail);
}

int pending_interrupt(void) { return pending; }

void exit_by_signal(int signal) {
  defer_interrupts();
  final_signal = signal;
  exit(128 + signal);
}

void exit_if_interrupted(void) {
  if (!pending) return;
  if (pending != SIGPIPE) note("stopped by a signal (%s); nothing was written", strsignal(pending));
  exit_by_signal(pending);
}
