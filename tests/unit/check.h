// What the unit tests share. A test program returns whether `failures` is above zero.
#pragma once
#include "base/text.h"
#include <stdio.h>
#include <string.h>

static int failures;

#define CHECK(condition) check_text(__FILE__, __LINE__, (condition) ? "true" : #condition, "true")
#define CHECK_TEXT(got, want) check_text(__FILE__, __LINE__, got, want)
// The words, each in brackets.
#define CHECK_WORDS(got, want) CHECK_TEXT(format("[%s]", join(got, "][")), want)

static inline void check_text(const char *file, int line, const char *got, const char *want) {
  if (got && same(got, want)) return;
  printf("%s:%d: got %s, want %s\n", file, line, got ? got : "NULL", want);
  failures++;
}
