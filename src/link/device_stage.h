// The fourth stage of a link: runs NVIDIA's tools on the plan's modules. The binding rule is applied
// meanwhile.
#pragma once
#include "link/plan_stage.h"

typedef struct {
  Plan plan;                 // with the device runtime, if the code turns out to need it
  NvccLine flags;            // the line's, and those of a device link that this one replaces
  const InputObject *object; // the new device-link object; NULL if the link needs none
  bool holds_image;          // false if the image is left to the host link, or to load time
  Bindings bindings;
} LinkedCode;

// `image` is where a cubin or fat binary goes, if that is the product. Returns NULL after a failure that
// another attempt may avoid, and adds to `lessons` how.
const LinkedCode *link_device_code(const LinkInputs *in, Plan plan, const char *image, Lessons *lessons);

// Returns the object that takes the place of a device link, or NULL. The plan may gain the device runtime.
DeviceLinkObject *link_joined_code(const LinkInputs *in, Plan *plan, const DeviceLink *link);

// The same plan with its images divided, or else unchanged.
Plan plan_in_parts(const Plan *whole, const DeviceLink *request);

// As try_device_link(). It links in parts where that was asked for, and where unrelated modules would
// overflow the constant bank or lower each other's architecture.
DeviceLinkResult try_parts_or_whole(const Plan *plan, const DeviceLink *request);
