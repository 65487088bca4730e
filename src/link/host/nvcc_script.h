// Some projects' C++ compiler is a script over nvcc, as Kokkos's nvcc_wrapper is. This asks the nvcc behind
// it what it would run for a link.
#pragma once
#include "base/base.h"

typedef struct {
  const char *nvcc;
  Strings driver, words; // the host link without nvcc's device link; no driver if there are other steps
  Strings device_flags;
} NvccScriptLink;

NvccScriptLink read_nvcc_script_link(Strings command);
