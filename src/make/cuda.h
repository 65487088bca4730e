// What a project's rules need to know of the CUDA toolkit, and nvcc's flags for a list of architectures.
#pragma once
#include "make/project.h"

typedef struct {
  const char *nvcc, *version;
  const char *build;                  // all that nvcc says of its version
  const char *host_compiler;          // nvcc's option for it, or ""
  unsigned release;                   // 1209 for 12.9
  Strings known_archs, archs;         // the second is the project's; empty where CUDASEP_GENCODE decides
  Strings libraries, stubs, includes; // folders
  Strings system_includes;            // whose headers are not followed
} Cuda;

Cuda ask_toolkit(const Project *project);

// What nvcc is to make for each architecture.
typedef struct {
  bool lto; // in place of machine code
  enum {
    NO_PTX,
    PTX_FOR_NEWEST, // for later GPUs, unless CUDASEP_PTX is off
    PTX_FOR_EACH,   // for code that is rewritten at run time, whatever CUDASEP_PTX says
  } ptx;
} CodeForms;

Strings archs_of(const Cuda *cuda, const Target *target);
const char *gencode_flags(const Project *project, Strings archs, CodeForms forms);
