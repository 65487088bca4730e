// The device stage of a joined link, which leaves the last word on images to the moment of loading.
#pragma once
#include "link/input_stage.h"
#include "link/nvidia/device_link.h"

// Returns the object that takes the place of a device link, or NULL. The plan may gain the device runtime.
InputObject *link_joined_code(const LinkInputs *in, Plan *plan, const DeviceLink *link);
