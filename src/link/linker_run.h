// Runs the host linker into a staged output.
#pragma once
#include "link/host_link.h"

// Exits as the linker did, if it fails.
void run_linker(const HostLink *link, const HostLine *line, Strings arguments, const char *staged);

// ld's --dependency-file names the files that it saw. A build system must find the lasting ones there.
void correct_dependency_file(const HostLine *line, const char *staged, const char *output);
