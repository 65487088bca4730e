// The passes of an incremental link. They divide a plan's image into parts (device/parts.h), which are linked
// side by side and through a cache, and fall back on the whole link where that cannot be done.
#pragma once
#include "link/link.h"
#include "link/nvidia/device_link.h"

// The same plan with its images divided, or else unchanged.
Plan plan_in_parts(const Link *link, const Plan *whole, const DeviceLink *request);

// As try_device_link(), in parts where that was asked for.
DeviceLinkResult try_parts_or_whole(const Link *link, const Plan *plan, const DeviceLink *request);
