// Sources on a host link's line. What one defines and refers to is known only once it is compiled.
#pragma once
#include "link/cmdline/host_line.h"

bool has_sources(const HostLine *line);
void refuse_source_as_output(const HostLine *line, const char *output);
Strings without_sources(const HostLine *line);       // the line's arguments
Strings with_sources_compiled(const HostLine *line); // the same, with a temporary object for each source
