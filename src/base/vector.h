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

// Loops. Each evaluates `vector` once, and its body must not push to it.
//
//   EACH(name, names) puts(name);               numbers and pointers: `name` is a copy of the item
//   EACH_REF(file, files) puts(file->name);     structs: `file` points to the item
//
// The wrong one does not compile. In both, PLACE(item) is the item's address in the vector.
#define EACH(item, vector)                                                                                   \
  EACH_PLACE(item, vector, ASSERT_ITEMS(!IS_STRUCT, "the items are structs: use the _REF form"))             \
    WITH_ITEM(item, *PLACE(item))
#define EACH_REF(item, vector)                                                                               \
  EACH_PLACE(item, vector, ASSERT_ITEMS(IS_STRUCT, "the items are no structs: use the form without _REF"))   \
    WITH_ITEM(item, PLACE(item))
#define PLACE(item) item##_place

// The usual loops, as expressions. The last argument of each sees `item` as in EACH or EACH_REF.
#define ANY(item, vector, ...) ANY_IN(EACH, item, vector, __VA_ARGS__)
#define ANY_REF(item, vector, ...) ANY_IN(EACH_REF, item, vector, __VA_ARGS__)
#define ALL(item, vector, ...) (!ANY(item, vector, !(__VA_ARGS__)))
#define ALL_REF(item, vector, ...) (!ANY_REF(item, vector, !(__VA_ARGS__)))
// The first `item` that fits, or NULL.
#define FIND(item, vector, ...) FIND_IN(EACH, __typeof__(*(vector).items), item, vector, __VA_ARGS__)
#define FIND_REF(item, vector, ...)                                                                          \
  FIND_IN(EACH_REF, __typeof__(*(vector).items) *, item, vector, __VA_ARGS__)
// These give a new vector of that type.
#define MAP(type, item, vector, ...) MAP_IN(EACH, type, item, vector, __VA_ARGS__)
#define MAP_REF(type, item, vector, ...) MAP_IN(EACH_REF, type, item, vector, __VA_ARGS__)
#define FILTER(type, item, vector, ...) FILTER_IN(EACH, type, item, vector, __VA_ARGS__)
#define FILTER_REF(type, item, vector, ...) FILTER_IN(EACH_REF, type, item, vector, __VA_ARGS__)

#define PUSH_ALL(vector, more)                                                                               \
  EACH_PLACE(pushed_item, more, (void)0)                                                                     \
    WITH_ITEM(pushed_item, PLACE(pushed_item)) PUSH(vector, *pushed_item)

// What those are made of. The outer `for` runs once, and only declares the bounds, so `break` works as usual.
#define EACH_PLACE(item, vector, check)                                                                      \
  for (__typeof__(*(vector).items) *item##_end, *PLACE(item) = ({                                            \
         __auto_type all_items = (vector);                                                                   \
         check;                                                                                              \
         item##_end = all_items.items ? all_items.items + all_items.count : NULL;                            \
         all_items.items;                                                                                    \
       });                                                                                                   \
       PLACE(item); PLACE(item) = NULL)
#define WITH_ITEM(item, value)                                                                               \
  for (__typeof__(value) item __attribute__((unused)); PLACE(item) != item##_end && (item = (value), true);  \
       PLACE(item)++)
#define ASSERT_ITEMS(test, advice) _Static_assert(test(*all_items.items), advice)
#define IS_STRUCT(value) (__builtin_classify_type(value) == 12) // the compilers' number for that class

#define ANY_IN(LOOP, item, vector, ...)                                                                      \
  ({                                                                                                         \
    bool item##_fits = false;                                                                                \
    LOOP(item, vector) {                                                                                     \
      item##_fits = (__VA_ARGS__);                                                                           \
      if (item##_fits) break;                                                                                \
    }                                                                                                        \
    item##_fits;                                                                                             \
  })
#define FIND_IN(LOOP, type, item, vector, ...)                                                               \
  ({                                                                                                         \
    type item##_found = NULL;                                                                                \
    LOOP(item, vector) {                                                                                     \
      item##_found = (__VA_ARGS__) ? item : NULL;                                                            \
      if (item##_found) break;                                                                               \
    }                                                                                                        \
    item##_found;                                                                                            \
  })
#define MAP_IN(LOOP, type, item, vector, ...)                                                                \
  ({                                                                                                         \
    type item##_results = {0};                                                                               \
    LOOP(item, vector) {                                                                                     \
      PUSH(item##_results, __VA_ARGS__);                                                                     \
    }                                                                                                        \
    item##_results;                                                                                          \
  })
#define FILTER_IN(LOOP, type, item, vector, ...)                                                             \
  ({                                                                                                         \
    type item##_kept = {0};                                                                                  \
    LOOP(item, vector) {                                                                                     \
      if (__VA_ARGS__) PUSH(item##_kept, *PLACE(item));                                                      \
    }                                                                                                        \
    item##_kept;                                                                                             \
  })
// NOLINTEND(bugprone-macro-parentheses)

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
