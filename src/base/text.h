// Strings: formatting, comparing, splitting and joining. Results come from allocate().
#pragma once
#include "base/bytes.h"
#include "base/message.h"
#include "base/vector.h"

char *format(const char *pattern, ...) PRINTF_LIKE __attribute__((returns_nonnull));
char *copy_text(const char *text, size_t length) __attribute__((returns_nonnull));
char *copy_of_text(const char *text) __attribute__((returns_nonnull));
char *text_before(const char *text, const char *stops)
    __attribute__((returns_nonnull)); // up to the first of the characters in `stops`
char *text_of(Bytes bytes) __attribute__((returns_nonnull));

bool same(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
const char *after(const char *text, const char *prefix); // the rest of `text`, or NULL without the prefix
const char *without_prefix(const char *text, const char *prefix);
bool is_identifier(const char *text); // by the rules of C
bool contains(Strings strings, const char *text);

// IS_ONE_OF(text, "-c", "-S")
#define IS_ONE_OF(text, ...) is_listed(text, (const char *const[]){__VA_ARGS__, NULL})
bool is_listed(const char *text, const char *const *list);
// MATCHES_ONE_OF(text, "*.c", "*.cc"): shell patterns
#define MATCHES_ONE_OF(text, ...) matches_listed(text, (const char *const[]){__VA_ARGS__, NULL})
bool matches_listed(const char *text, const char *const *patterns);

Strings split(const char *text, char separator); // empty pieces are left out
char *join(Strings strings, const char *separator) __attribute__((returns_nonnull));
const char *replace_all(const char *text, const char *old, const char *replacement);
const char *shell_quoted(const char *text);

const char *environment(const char *name); // NULL when unset or empty
const char *environment_or(const char *name, const char *otherwise);
