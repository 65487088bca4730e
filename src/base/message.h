// Messages to standard error. Each starts with the program's name.
#pragma once
#include <stdbool.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

extern const char *program_name;
extern int failure_status;                    // what fail() exits with
extern bool explaining;                       // whether explain() prints
extern void (*on_failure)(const char *error); // when set, gets the error first

_Noreturn void fail(const char *format, ...) PRINTF_LIKE;
void warn(const char *format, ...) PRINTF_LIKE;
void note(const char *format, ...) PRINTF_LIKE;
void explain(const char *format, ...) PRINTF_LIKE;

// Runs `work`. If that fails, returns the error, which is not printed and lasts until the next message.
const char *failure_of(void (*work)(void *context), void *context);
