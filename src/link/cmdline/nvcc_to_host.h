// nvcc hands the last step of a link to the host compiler. This file works out that command from nvcc's own
// line, so that the rest of the link reads one kind of line only.
#pragma once
#include "link/cmdline/nvcc_line.h"

Strings host_compiler(const NvccLine *line);

// Its arguments, without sources, the output, and the libraries that nvcc adds.
Strings host_words(const NvccLine *line);

// Whether the line has flags that a host compiler takes and nvcc does not.
bool has_host_syntax(const NvccLine *line);
