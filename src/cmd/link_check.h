// The checks that run inside a link, on its output and that file's libraries.
#pragma once
#include "link/cmdline/settings.h"

// Fails for a fault that would give wrong results, and warns of the others. `staged` is to become `output`.
void check_link(const Settings *settings, const char *staged, const char *output, Strings folders);
