// Growing arrays. A zeroed vector is empty, and a zeroed item follows the last, so Strings is an argv.
#pragma once
#include <stdlib.h>

#define VECTOR(type)                                                                                         \
  struct {                                                                                                   \
    type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                            \
    size_t count, capacity;                                                                                  \
  }

// PUSH(vector, item): `item` must not itself push to `vector`.
#define PUSH(vector, ...)                                                                                    \
  ((vector).items =                                                                                          \
       vector_reserve((vector).items, (vector).count, &(vector).capacity, sizeof *(vector).items),           \
   (vector).items[(vector).count] = (__VA_ARGS__), (void)(vector).count++)

// EACH(item, vector) { *item }: the loop must not push to `vector`.
#define EACH(item, vector)                                                                                   \
  for (__typeof__(&*(vector).items) item = (vector).items; /* NOLINT(bugprone-macro-parentheses): a name */  \
       (item) && (item) < (vector).items + (vector).count; (item)++)

#define PUSH_ALL(vector, more)                                                                               \
  EACH(pushed_item, more) PUSH(vector, *pushed_item)
#define SORT(vector, compare)                                                                                \
  ((vector).count ? qsort((void *)(vector).items, (vector).count, sizeof *(vector).items, compare) : (void)0)
#define LAST(vector) ((vector).items[(vector).count - 1])
#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef VECTOR(const char *) Strings;

// ADD(&strings, "-o", path)
#define ADD(strings, ...) add_list(strings, (const char *const[]){__VA_ARGS__, NULL})
void add_list(Strings *strings, const char *const *list);
void add_all(Strings *strings, Strings more);

void *vector_reserve(void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
