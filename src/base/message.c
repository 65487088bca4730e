#include "base/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *program_name = "cudasep";
int failure_status = 1;
bool explaining;
void (*on_failure)(const char *error);

// A fixed buffer, because one of the messages is "out of memory".
static _Thread_local char text[1 << 14];
static _Thread_local jmp_buf *catcher;

#define FORMAT_TEXT(format)                                                                                  \
  va_list arguments;                                                                                         \
  va_start(arguments, format);                                                                               \
  vsnprintf(text, sizeof text, format, arguments);                                                           \
  va_end(arguments)

// One write for each message, so that parallel runs do not mix their lines.
static void print_text(const char *label) { fprintf(stderr, "%s: %s%s\n", program_name, label, text); }

void fail(const char *format, ...) {
  FORMAT_TEXT(format);
  if (catcher) longjmp(*catcher, 1);
  if (on_failure) on_failure(text);
  print_text("error: ");
  exit(failure_status);
}

const char *failure_of(void (*work)(void *context), void *context) {
  jmp_buf here, *outer = catcher;
  catcher = &here;
  if (setjmp(here)) {
    catcher = outer;
    return text;
  }
  work(context);
  catcher = outer;
  return NULL;
}

void warn(const char *format, ...) {
  FORMAT_TEXT(format);
  print_text("warning: ");
}

void note(const char *format, ...) {
  FORMAT_TEXT(format);
  print_text("note: ");
}

void explain(const char *format, ...) {
  if (!explaining) return;
  FORMAT_TEXT(format);
  print_text("");
}
