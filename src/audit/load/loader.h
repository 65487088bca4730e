// Finds and reads a process's libraries as glibc's loader would, without running anything.
#pragma once
#include "audit/load/process.h"

typedef VECTOR(const Binary *) Binaries;

typedef struct {
  const Binary *program; // or NULL
  Binaries plugins;      // opened in this order
  bool local;            // with RTLD_LOCAL, and not RTLD_GLOBAL
  Strings library_path;  // searched ahead of LD_LIBRARY_PATH
} LoadRequest;

Process load_process(const LoadRequest *request);
