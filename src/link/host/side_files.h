// The files that a link writes beside its output, and the names that get into them. They must be those of the
// user's own command, although the linker was given temporary copies, and perhaps a temporary output.
#pragma once
#include "link/cmdline/line_edits.h"
#include "link/resolve/inputs.h"

// Whether the line is known to put the output's name into a file, or to name files after it.
bool depends_on_output_name(const HostLine *line);
// Whether a link to a temporary output has done so all the same.
bool has_leaked_its_name(const char *staged);

// `copies` maps each temporary file on the line to the input that it stood for.
void correct_map(const HostLine *line, const Table *copies, const char *output);
void correct_dependency_file(const HostLine *line, const LineEdits *edits, const Table *copies,
                             const Inputs *inputs);
