// Turns C++ symbol names, such as _Z4fillPi, into what people read: fill(int*).
#pragma once
#include "base/base.h"

const char *demangle(const char *name); // any other name comes back as it is
Strings demangle_all(Strings names);

// Whether the name is that of a template's instance, or of a member of one.
bool is_template(const char *name);

// Whether a shell pattern matches the name as it is, demangled, or demangled and cut off before its
// parameters. So "pool::get" matches pool::get(int), and its static variable pool::get(int)::cache too.
bool matches_symbol(const char *pattern, const char *name, const char *demangled);
bool matches_any_symbol(Strings patterns, const char *name);
