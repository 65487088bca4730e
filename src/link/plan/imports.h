// A link may copy device code out of a shared library, as long as the copy does just what the original does.
// That holds while the code reaches no variable that can be written, and makes no call through a pointer.
#pragma once
#include "link/plan/plan.h"

// Fails, with the variable's name and the cure, if the plan's copies do not meet that.
void refuse_stateful_copies(const Plan *plan);
