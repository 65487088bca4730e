#include "base/spawn.h"

#include "base/interrupt.h"
#include "base/scratch.h"
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNNING_LIMIT = 256 };

bool echoing_commands;
static Command *running[RUNNING_LIMIT];
static size_t running_count;

static void stop_running_commands(void) {
  int signal = pending_interrupt() ? pending_interrupt() : SIGTERM;
  for (size_t i = 0; i < running_count; i++) kill(running[i]->process, signal);
  while (running_count)
    if (waitpid(running[running_count - 1]->process, NULL, 0) >= 0 || errno != EINTR) running_count--;
}

static void wake_up(int signal) { (void)signal; }

static void prepare_for_children(void) {
  static bool done;
  if (done) return;
  done = true;
  clean_up_at_exit(); // first, so that at exit the children stop before their files go
  atexit(stop_running_commands);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake_up, .sa_flags = SA_RESTART}, NULL);
}

static Strings environment_of(const Command *command) {
  Strings all = {0};
  add_all(&all, command->environment);
  for (char **own = environ; *own; own++) {
    bool overridden = ANY(setting, command->environment, !strncmp(setting, *own, strcspn(*own, "=") + 1));
    if (!overridden) PUSH(all, *own);
  }
  return all;
}

static _Noreturn void fail_to_run(const char *program, int error) {
  fail("cannot run %s: %s%s", program, strerror(error),
       error == ENOENT ? "; install it, or put it on PATH" : "");
}

const char *shell_text(Strings argv) {
  return join(MAP(Strings, word, argv,
                  *word && !strpbrk(word, " \t\n\"'\\$`*?[]{}()<>|&;#~!") ? word : shell_quoted(word)),
              " ");
}

static void leave_child(const char *error) {
  (void)error;
  _exit(1);
}

// Runs the command's function in a forked child. The child leaves by _exit(), also on failure, since the
// handlers at exit would remove the parent's temporary files.
static void start_function(Command *command) {
  command->process = running_count == RUNNING_LIMIT ? -1 : fork();
  if (command->process < 0) fail_to_run("a copy of this program", EAGAIN);
  if (command->process) {
    running[running_count++] = command;
    return;
  }
  on_failure = leave_child;
  if (command->captures) dup2(command->capture_file, STDERR_FILENO);
  command->function(command->argument);
  _exit(0);
}

void start_command(Command *command) {
  prepare_for_children();
  exit_if_interrupted();
  if (command->captures) command->capture_file = memfd_create("messages", MFD_CLOEXEC);
  if (command->captures && command->capture_file < 0)
    fail_to_run(command->function ? program_name : command->argv.items[0], errno);
  if (command->function) {
    start_function(command);
    return;
  }
  if (echoing_commands) note("running %s", shell_text(command->argv));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (command->captures == CAPTURE_ALL) {
    // Such a command is only asked a question, and must not consume the user's input.
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, command->capture_file, STDOUT_FILENO);
  }
  if (command->captures) posix_spawn_file_actions_adddup2(&actions, command->capture_file, STDERR_FILENO);
  int error = running_count == RUNNING_LIMIT
                  ? EAGAIN
                  : posix_spawnp(&command->process, command->argv.items[0], &actions, NULL,
                                 (char **)command->argv.items, (char **)environment_of(command).items);
  posix_spawn_file_actions_destroy(&actions);
  if (error) fail_to_run(command->argv.items[0], error);
  running[running_count++] = command;
}

static const char *take_captured(int file) {
  size_t size = (size_t)lseek(file, 0, SEEK_END);
  char *text = allocate(size + 1, 1);
  if (pread(file, text, size, 0) < 0) *text = 0;
  close(file);
  return text;
}

// Collects `wanted`, or with NULL any command, if it has ended.
static Command *reap(const Command *wanted) {
  for (size_t i = 0; i < running_count; i++) {
    Command *command = running[i];
    if (wanted && command != wanted) continue;
    if (waitpid(command->process, &command->status, WNOHANG) != command->process) continue;
    running[i] = running[--running_count];
    command->process = 0;
    if (command->captures) command->printed = take_captured(command->capture_file);
    return command;
  }
  return NULL;
}

static Command *await(const Command *wanted, int descriptor, const struct timespec *patience) {
  // Signals are let in only inside ppoll, so that none slips in between the look and the sleep.
  sigset_t all, before, asleep;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  asleep = before;
  sigdelset(&asleep, SIGCHLD);
  Command *ended = NULL;
  while (!pending_interrupt() && !(ended = reap(wanted)))
    if (ppoll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, patience, &asleep) >= 0) break;
  sigprocmask(SIG_SETMASK, &before, NULL);
  exit_if_interrupted();
  return ended;
}

Command *await_command(int descriptor, bool for_a_second) {
  return await(NULL, descriptor, for_a_second ? &(struct timespec){.tv_sec = 1} : NULL);
}

bool finish_command(Command *command) {
  // The command may have been reaped already, by a call of await_command().
  return (command->process ? await(command, -1, NULL) : command)->status == 0;
}

bool run_command(Command *command) {
  start_command(command);
  return finish_command(command);
}

void exit_like(const Command *command) {
  if (WIFSIGNALED(command->status)) exit_by_signal(WTERMSIG(command->status));
  exit(WEXITSTATUS(command->status));
}

void run_or_exit(Command command) {
  if (!run_command(&command)) exit_like(&command);
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the wait takes it off the list
}

void replace_process(Strings argv) {
  exit_if_interrupted();
  remove_temporary_files();
  execvp(argv.items[0], (char **)argv.items);
  fail_to_run(argv.items[0], errno);
}

const char *capture_command(Command *command) {
  command->captures = CAPTURE_ALL;
  run_command(command);
  return command->printed;
}

const char *output_of(Strings argv) {
  Command *question = NEW(Command);
  question->argv = argv;
  return capture_command(question);
}

const char *find_program(const char *name) {
  return FIND(path, places_on_path(name),
              is_file(path) && access(path, X_OK) == 0 &&
                  !same(base_name(real_path(path)), base_name(own_path())));
}
