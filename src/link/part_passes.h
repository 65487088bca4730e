// The passes of an incremental link, which links the device code in parts and through a cache.
#pragma once
#include "link/link.h"
#include "link/nvidia/device_link.h"

// The same plan with its images divided, or else unchanged.
Plan plan_in_parts(const Link *link, const Plan *whole, const DeviceLink *request);

// As try_device_link(), in parts where that was asked for.
DeviceLinkResult try_parts_or_whole(const Link *link, const Plan *plan, const DeviceLink *request);
