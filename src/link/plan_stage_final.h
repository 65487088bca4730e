// The end of the plan stage, after which the set of inputs is final. Two kinds of input cannot be read as
// they are. A device link of nvcc's has no record, so its modules are linked once more to compare. Host code
// for link-time optimization is compiled; the host linker gets the result only if it is edited.
#pragma once
#include "link/plan_stage.h"

Plan final_plan(const LinkInputs *in, Plan plan);
