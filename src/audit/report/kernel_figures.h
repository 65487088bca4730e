// A kernel's four figures, by number, as the table, the graph and the list of changes all print them.
#pragma once
#include "audit/load/kernel_survey.h"

typedef enum { REGISTERS, STACK, SHARED, CONSTANT, FIGURES } Figure;
extern const char *const figure_names[FIGURES];

#define UNKNOWN_FIGURE UINT64_MAX // larger than any other

uint64_t figure_of(const KernelSurvey *kernel, Figure which);
const char *figure_text(const KernelSurvey *kernel, Figure which); // a number, or "unknown"
const char *figures_as_json(const KernelSurvey *kernel);           // the fields, without braces

Chain chain_for(const KernelSurvey *kernel, Figure which); // from the kernel to what sets that figure
Chain below_kernel(Chain chain);                           // without its first link

const char *arch_of(const KernelSurvey *kernel); // "sm_90", or "compute_90" for PTX
const char *link_as_json(ChainLink link);

// "calls across sources", "inlined across libraries", "undefined"
const char *crossing_title(const Crossing *call);
