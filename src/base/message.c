#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *program_name = "cudasep";
int failure_status = 1;
bool explaining;
_Thread_local void (*on_failure)(const char *error);

// A fixed buffer, because one of the messages is "out of memory".
static _Thread_local char text[1 << 14];

#define FORMAT_TEXT(format)                                                                                  \
  va_list arguments;                                                                                         \
  va_start(arguments, format);                                                                               \
  vsnprintf(text, sizeof text, format, arguments);                                                           \
  va_end(arguments)

// One write for each message, so that parallel runs do not mix their lines.
static void print_text(const char *label) { fprintf(stderr, "%s: %s%s\n", program_name, label, text); }

void fail(const char *format, ...) {
  FORMAT_TEXT(format);
  if (on_failure) on_failure(text);
  print_text("error: ");
  exit(failure_status);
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
