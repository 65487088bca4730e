// Compiles a source with nvcc into an object that is good to link. Each function has a section of its own, so
// that binding is exact; two compiles give the same bytes; the module registers before static
// initializers run; and its uploads are watched.
#pragma once
#include "link/cmdline/nvcc_line.h"
#include "link/cmdline/settings.h"
#include "link/nvidia/toolkit.h"

// -dc: every source, to the objects that the line names.
void compile_sources(Toolkit *toolkit, const Settings *settings, const NvccLine *line);

// For a link in one step: compiles the sources to temporary objects, which take their places in the line.
void compile_sources_for_link(Toolkit *toolkit, const Settings *settings, NvccLine *line,
                              const char *link_output);

// With this variable set, cudasep-cc is ccache's prefix: its arguments are nvcc's whole command.
#define BEHIND_CCACHE "CUDASEP_BEHIND_CCACHE"
_Noreturn void compile_behind_ccache(Strings command);
