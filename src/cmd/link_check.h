// The checks that run inside a link, on its output and that file's libraries.
#pragma once
#include "audit/checks/finding.h"
#include "link/cmdline/settings.h"

// Fails for a fault that would give wrong results, and warns of the others. `staged` is to become `output`.
void check_link(const Settings *settings, const char *staged, const char *output, Strings folders);
// The faults of a file with these bytes, as if it lay at `path`, which decides where $ORIGIN finds its
// libraries. With `open_ended`, what a later link could still add to a library is not missed.
Findings faults_of_file(const char *path, Bytes bytes, Strings folders, bool open_ended);
