// Turns C++ symbol names, such as _Z4fillPi, into what people read: fill(int*).
#pragma once
#include "base/vector.h"

const char *demangle(const char *name); // any other name comes back as it is
Strings demangle_all(Strings names);
