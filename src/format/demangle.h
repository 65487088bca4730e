// C++ names as people read them.
#pragma once
#include "base/vector.h"

// One c++filt run for all of `names`; the result is in the same order.
Strings demangle_all(Strings names);
const char *demangle(const char *name);
