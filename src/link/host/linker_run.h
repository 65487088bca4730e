// Runs the host linker: a compiler driver such as g++, ld itself, or nvcc, which then runs the host compiler
// and adds the CUDA libraries.
#pragma once
#include "link/cmdline/host_line.h"
#include "link/cmdline/nvcc_line.h"
#include "link/nvidia/toolkit.h"

typedef struct {
  const HostLine *line;
  Toolkit *toolkit;
  const NvccLine *nvcc_line; // where nvcc is to run the host compiler, and add its libraries; else NULL
  // The user passed an @file. So does cudasep, because only then does the driver pass one to the linker,
  // which a very long line needs.
  bool uses_response_file;
} Linker;

Command linker_command(Linker linker, Strings arguments, const char *staged);
// Links to `staged`, which is to become `output`. Returns the command if it has failed, and otherwise NULL.
const Command *run_linker(Linker linker, Strings arguments, const char *staged, const char *output);

// An empty shared library with this soname, to link against one that is not built yet.
const char *placeholder_library(const HostLine *line, uint16_t machine, const char *soname);
