// What there is to say about each kernel of a file: what it needs of the GPU, and what separate compilation
// costs it. The modules show the calls as they were compiled. A call that the code which will run no longer
// makes has been inlined.
#pragma once
#include "audit/load/kernel_code.h"

// A call from one source into another. The callee has no source if no file of the process defines it.
typedef struct {
  ChainLink caller, callee;
  bool is_inlined;
} Crossing;

typedef enum {
  FIGURES_LINKED,    // read from linked code
  FIGURES_ESTIMATED, // added up from the modules, which the driver has yet to link
  FIGURES_UNKNOWN,   // some of the code is PTX, or is missing
} FigureBasis;

typedef struct {
  const char *file;
  KernelCost cost;
  CodeKind form; // CODE_PTX if the kernel has no machine code
  FigureBasis basis;
  VECTOR(Crossing) crossings;
  Chain addressed_constants; // those of KernelCode's `foreign_constants` that it reaches
  bool always_reads_by_address;
} KernelSurvey;

typedef VECTOR(KernelSurvey) KernelSurveys;

// By architecture, the most registers first, and each kernel once.
KernelSurveys survey_kernels(const KernelCode *code);

bool crosses_libraries(const Crossing *call);
