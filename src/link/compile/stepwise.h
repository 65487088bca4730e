// Runs nvcc's own commands for one compile, in nvcc's place. The host side, the device side and the
// architectures can then run at once, and a side whose input is as it was comes from the cache.
#pragma once
#include "link/compile/prefix_map.h"
#include "link/compile/steps.h"

typedef struct {
  const NvccLine *line;
  Strings nvcc_argv; // with -objtemp
  const char *source, *object;
  const char *identity; // the same in every build of this object
  const char *toolkit_version;
  bool is_incremental; // if false, the steps run one by one, only to apply the prefix maps
  PrefixMaps maps;
} Compilation;

typedef struct {
  const char *messages; // in nvcc's order; NULL if the compile is left to nvcc
  int status;           // as waitpid gives it
} CompileOutcome;

CompileOutcome compile_stepwise(const Compilation *compilation);
