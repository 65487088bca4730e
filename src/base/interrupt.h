// Ctrl-C and its kin. A signal is put off until the children have stopped and the temporary files are gone.
#pragma once
#include <signal.h>

void defer_interrupts(void);
int pending_interrupt(void); // the signal that has arrived, or 0

// Ends the program as `signal` would have, after the atexit handlers.
_Noreturn void exit_by_signal(int signal);
void exit_if_interrupted(void);
