// The host code of an object for link-time optimization cannot be read, so it is compiled. The result is what
// the analysis reads. The host linker gets it only if it is edited, and otherwise the original.
#pragma once
#include "link/input_stage.h"
#include "link/nvidia/device_link.h"

// Gives those that the plan takes readable code. Says whether there were any; they may need further ones.
bool compile_opaque_objects(const LinkInputs *in, const Plan *plan, const DeviceLink *link);
