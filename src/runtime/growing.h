// A text and a list that grow as they are added to. Each starts as zeros.
#pragma once
#include "runtime/carried.h"

typedef struct {
  char *data; // with a NUL after it; NULL while it is empty
  size_t size, capacity;
} GrowingText;

CARRIED void append_bytes(GrowingText *text, const void *bytes, size_t size);
CARRIED __attribute__((format(printf, 2, 3))) void append_format(GrowingText *text, const char *format, ...);

typedef struct {
  void **items;
  size_t count, capacity;
} PointerList;

CARRIED void append_pointer(PointerList *list, const void *item);

// The list may grow meanwhile. Its items must not be NULL.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name
#define EACH_POINTER(type, item, list)                                                                       \
  for (size_t item##_at = 0, item##_goes_on = 1; item##_goes_on && item##_at < (list).count; item##_at++)    \
    for (type *item = (item##_goes_on = 0, (list).items[item##_at]); !item##_goes_on; item##_goes_on = 1)
// NOLINTEND(bugprone-macro-parentheses)
