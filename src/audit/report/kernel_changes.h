// Shows how the kernels' figures changed between two builds.
#pragma once
#include "audit/load/kernel_survey.h"

// Says whether some kernel's registers or stack grew.
bool print_kernel_changes(KernelSurveys before, KernelSurveys now, bool as_json);
