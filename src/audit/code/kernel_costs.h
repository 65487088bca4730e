// The costs of all kernels in a built file's linked code, with the file's own modules as their sources.
#pragma once
#include "analysis/costs.h"
#include "device/units.h"

KernelCosts kernel_costs_in(Units units);
