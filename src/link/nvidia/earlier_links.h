// A device-link object on the line was made earlier, perhaps from other code. One of cudasep's has a record
// of its modules and flags. One of nvcc's has none, so its flags are read off its image, and its modules are
// linked once more to see whether they still give that image.
#pragma once
#include "link/nvidia/device_link.h"

// The flags that shaped its image. They name architectures only if it holds no image.
Strings flags_of_earlier_link(const Plan *plan, const Object *link);

// False too where that cannot be learnt: with no nvcc, or with one that cannot link these modules.
bool is_stale_link(const Plan *plan, const Object *link, DeviceLink request);
