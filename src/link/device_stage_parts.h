// The device stage of an incremental link. It divides a plan's image into parts (analysis/parts.h), which are
// linked side by side and through a cache. Where that cannot be done, the image stays whole.
#pragma once
#include "link/nvidia/device_link.h"

// The same plan with its images divided, or else unchanged.
Plan plan_in_parts(const Plan *whole, const DeviceLink *request);

// As try_device_link(). It links in parts where that was asked for, and where unrelated modules would
// overflow the constant bank or lower each other's architecture.
DeviceLinkResult try_parts_or_whole(const Plan *plan, const DeviceLink *request);
