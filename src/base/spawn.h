// Running other programs: always from an argv, never through a shell.
#pragma once
#include "base/base.h"
#include <sys/types.h>

// What a command prints is captured in memory, so that a full disk loses no message.
typedef enum { CAPTURE_NOTHING, CAPTURE_ERRORS, CAPTURE_ALL } Capture;

typedef struct {
  Strings argv;
  Strings environment; // NAME=VALUE, laid over this process's own
  Capture captures;
  void (*function)(void *argument); // in place of `argv`: runs in a copy of this process
  void *argument;
  int capture_file;
  const char *printed; // what was captured, once it has ended
  pid_t process;       // while it runs
  int status;          // as waitpid gives it, once it has ended
} Command;

extern bool echoing_commands; // print each command before it runs

void start_command(Command *command);

// Waits for any started command to end, and returns it. Returns NULL earlier if `descriptor` (-1 for none)
// becomes readable or, with `for_a_second`, when a second has passed. An interrupt is passed on to the
// commands and ends the program.
Command *await_command(int descriptor, bool for_a_second); // with that, it returns NULL after one too

bool finish_command(Command *command); // waits for this one, and says whether it succeeded
bool run_command(Command *command);
_Noreturn void exit_like(const Command *command);
void run_or_exit(Command command);
_Noreturn void replace_process(Strings argv);

// What a command prints on both streams. Its status is left in the command.
const char *capture_command(Command *command);

const char *output_of(Strings argv); // the same, where the status does not matter

const char *find_program(const char *name); // as a shell would, but never this program; NULL for none
const char *shell_text(Strings argv);       // for people to read, and to paste
