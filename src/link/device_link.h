// Makes the device link that a plan asks for: the fast way, or by nvcc where the toolkit is of an unknown
// shape.
#pragma once
#include "link/jobs.h"
#include "link/nvcc_line.h"
#include "link/plan.h"

typedef struct {
  const NvccLine *nvcc_line; // its flags go into the device link
  const HostLine *host_line; // its -L and -l do, where it stands for an nvcc line; else NULL
  const char *stem;          // the object's name without folder and suffix
  Meanwhile meanwhile;
  const char *image; // where to write a cubin or fat binary, when the line asks for one instead of an object
} DeviceLink;

// Returns the object, with a draft (NULL for an image). The plan may change: it gains the device runtime if
// that is needed, and loses unused archive members if the link fails with them.
Part *link_device_code(Plan *plan, const DeviceLink *link);

// Has the plan take the device runtime's host object, if a device link names that module.
void add_device_runtime(Plan *plan, const NvccLine *line, const char *id);
