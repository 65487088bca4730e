// Adds the cause and the cure to nvlink's errors.
#pragma once
#include "link/plan.h"

void explain_nvlink_errors(const char *messages, const Plan *plan);
