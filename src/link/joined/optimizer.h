// Makes a file's optimized kernels (runtime/joined/optimized.h) with NVIDIA's link-time optimizer.
#pragma once
#include "link/nvidia/device_link.h"

typedef struct {
  Modules own;    // whose kernels the file launches
  Modules others; // all else that those reach: its copies, and modules of its libraries
} OptimizerInputs;

// An OptimizedKernels. Empty if no source was compiled with -dlto, or if no kernel would gain.
Bytes optimize_kernels(OptimizerInputs inputs, const Plan *plan, const DeviceLink *link);
