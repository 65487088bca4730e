// Growing arrays. A zeroed vector is empty, and a zeroed item follows the last, so Strings is an argv.
#pragma once
#include <stdbool.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): types and names
#define VECTOR(type)                                                                                         \
  struct {                                                                                                   \
    type *items;                                                                                             \
    size_t count, capacity;                                                                                  \
  }

// PUSH(vector, item). It also serves a VECTOR(const T), which its owner can thus add to, and nobody can
// change.
#define PUSH(vector, ...)                                                                                    \
  ({                                                                                                         \
    __typeof__(*(vector).items) pushed_value = (__VA_ARGS__);                                                \
    (vector).items =                                                                                         \
        vector_reserve((void *)(vector).items, (vector).count, &(vector).capacity, sizeof pushed_value);     \
    (void)__builtin_memcpy((void *)&(vector).items[(vector).count++], (const void *)&pushed_value,           \
                           sizeof pushed_value);                                                             \
  })

// EACH(item, vector) {...}: `item` points to each item that is a struct, and is a copy of any other, whose
// address is PLACE(item). `vector` is evaluated once, and the loop must not push to it.
#define EACH(item, vector)                                                                                   \
  for (__typeof__(*(vector).items) *item##_end, *PLACE(item) = BOUNDS(vector, item##_end); PLACE(item);      \
       PLACE(item) = NULL)                                                                                   \
    for (__typeof__(ITEM_AT(PLACE(item))) item __attribute__((unused));                                      \
         PLACE(item) != item##_end && (item = ITEM_AT(PLACE(item)), true); PLACE(item)++)
#define PLACE(item) item##_place
#define BOUNDS(vector, end)                                                                                  \
  ({                                                                                                         \
    __auto_type all_items = (vector);                                                                        \
    end = all_items.items ? all_items.items + all_items.count : NULL;                                        \
    all_items.items;                                                                                         \
  })
#define ITEM_AT(place)                                                                                       \
  __builtin_choose_expr(__builtin_classify_type(*(place)) == STRUCT_CLASS, place, *(place))
enum { STRUCT_CLASS = 12 };

// The usual loops, as expressions. Each one's last argument sees `item`.
#define ANY(item, vector, ...)                                                                               \
  ({                                                                                                         \
    bool item##_fits = false;                                                                                \
    EACH(item, vector)                                                                                       \
      if ((item##_fits = (__VA_ARGS__))) break;                                                              \
    item##_fits;                                                                                             \
  })
#define ALL(item, vector, ...) (!ANY(item, vector, !(__VA_ARGS__)))
// The first that fits, or NULL.
#define FIND(item, vector, ...)                                                                              \
  ({                                                                                                         \
    __typeof__(ITEM_AT((__typeof__(*(vector).items) *)NULL)) item##_found = NULL;                            \
    EACH(item, vector)                                                                                       \
      if ((item##_found = (__VA_ARGS__) ? item : NULL)) break;                                               \
    item##_found;                                                                                            \
  })
// These two give a new vector of that type.
#define MAP(type, item, vector, ...)                                                                         \
  ({                                                                                                         \
    type item##_results = {0};                                                                               \
    EACH(item, vector) PUSH(item##_results, __VA_ARGS__);                                                    \
    item##_results;                                                                                          \
  })
#define FILTER(type, item, vector, ...)                                                                      \
  ({                                                                                                         \
    type item##_kept = {0};                                                                                  \
    EACH(item, vector)                                                                                       \
      if (__VA_ARGS__) PUSH(item##_kept, *PLACE(item));                                                      \
    item##_kept;                                                                                             \
  })
// NOLINTEND(bugprone-macro-parentheses)

#define PUSH_ALL(vector, more)                                                                               \
  EACH(pushed_item, more) PUSH(vector, *PLACE(pushed_item))
#define SORT(vector, compare)                                                                                \
  ((vector).count ? qsort((void *)(vector).items, (vector).count, sizeof *(vector).items, compare) : (void)0)
// How many items of a sorted vector come before `key`, which is a pointer like those that `compare` takes.
#define COUNT_BEFORE(key, vector, compare)                                                                   \
  count_before(key, (vector).items, (vector).count, sizeof *(vector).items, compare)
#define ORDER(a, b) (((a) > (b)) - ((a) < (b))) // of two numbers, for such a comparison
#define LAST(vector) ((vector).items[(vector).count - 1])
#define INDEX_IN(vector, place) ((size_t)((place) - (vector).items))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef VECTOR(const char *) Strings;

// STRINGS("cc", "-c") and ADD(&strings, "-o", path). A NULL ends the list.
#define STRINGS(...) strings_of((const char *const[]){__VA_ARGS__, NULL})
#define ADD(strings, ...) add_list(strings, (const char *const[]){__VA_ARGS__, NULL})
Strings strings_of(const char *const *list);
void add_list(Strings *strings, const char *const *list);
void add_all(Strings *strings, Strings more);
Strings strings_from(Strings strings, size_t first); // a copy of the rest

void *vector_reserve(void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
size_t count_before(const void *key, const void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *));
