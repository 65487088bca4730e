// The commands that nvcc would run to compile one source with -dc, read from its --dryrun.
#pragma once
#include "link/cmdline/nvcc_line.h"
#include "link/nvidia/dry_run.h"

typedef enum {
  PREPROCESS,        // the host compiler with -E: once for the host, and once for each virtual architecture
  LIST_DEPENDENCIES, // nvcc does that itself
  HOST_FRONT_END,    // cudafe++, which also makes up the module's id
  DEVICE_FRONT_END,  // cicc, to PTX; halfway through, it writes the stub file for the host compiler
  ASSEMBLE,          // ptxas
  PACK,              // fatbinary
  HOST_COMPILE,
} StepKind;

typedef struct {
  StepKind kind;
  Strings argv;
  const char *output;
} CompileStep;

typedef struct {
  VECTOR(CompileStep) steps; // in nvcc's order; none if any has a form that is not known
  Strings environment, temporaries;
  const char *warnings;
} CompileSteps;

CompileSteps read_compile_steps(Strings nvcc_argv, const char *object);

const CompileStep *step_of_kind(const CompileSteps *steps, StepKind kind); // the first, or NULL

// False, with nothing written, for a name that nvcc may spell in a way of its own.
bool write_dependencies(const CompileSteps *steps, const NvccLine *line, const char *source,
                        const char *target);
