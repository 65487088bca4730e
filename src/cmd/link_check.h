// The checks that run inside a link, on its output and that file's libraries.
#pragma once
#include "audit/checks/finding.h"
#include "link/cmdline/settings.h"

// Fails for a fault that would give wrong results, and warns of the others. `staged` is to become `output`.
void check_link(const Settings *settings, const char *staged, const char *output, Strings folders);
// Of a file with these bytes, judged at `path`, where its $ORIGIN finds its libraries. With `open_ended`, a
// later link may complete a library.
Findings faults_of_file(const char *path, Bytes bytes, Strings folders, bool open_ended);
