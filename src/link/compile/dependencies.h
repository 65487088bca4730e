// The dependency file of -MD and -MMD, as nvcc makes it from the line markers of the preprocessed sources.
#pragma once
#include "link/cmdline/nvcc_line.h"
#include "link/compile/steps.h"

// False, with nothing written, for a name that nvcc may spell in a way of its own.
bool write_dependencies(const CompileSteps *steps, const NvccLine *line, const char *source,
                        const char *target);
