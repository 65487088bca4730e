// The device stage of an incremental link. It divides a plan's image into parts (device/parts.h), which are
// linked side by side and through a cache. Where that cannot be done, the image stays whole.
#pragma once
#include "link/nvidia/device_link.h"

// The same plan with its images divided, or else unchanged.
Plan plan_in_parts(const Plan *whole, const DeviceLink *request);

// As try_device_link(), in parts where that was asked for.
DeviceLinkResult try_parts_or_whole(const Plan *plan, const DeviceLink *request);
