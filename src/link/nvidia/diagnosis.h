// nvlink reports an error by a mangled name and a temporary file. This file reads those messages and adds a
// note with the cause and the cure.
#pragma once
#include "device/units.h"
#include "link/plan/plan.h"

void explain_nvlink_errors(const char *messages, const Plan *plan);

// One sentence for each function that keeps the stack of some kernels in the `linked` code from being known.
Strings explain_unknown_stacks(Units linked, const Plan *plan);
