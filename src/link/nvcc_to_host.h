// The host link that an nvcc line stands for.
#pragma once
#include "link/nvcc_line.h"

Strings host_compiler(const NvccLine *line);

// Its arguments, without sources, the output, and the libraries that nvcc adds.
Strings host_words(const NvccLine *line);

// Whether the line has flags that a host compiler takes and nvcc does not.
bool has_host_syntax(const NvccLine *line);
