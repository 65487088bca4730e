// A device link without nvcc's detour through hex text.
//
// Each architecture's nvlink, then its fatbinary, runs beside the others and beside the compile of the
// toolkit's link.stub. The fat binaries' entries then become the stub's image section as they are.
#pragma once
#include "base/jobs.h"
#include "link/nvidia/nvlink_inputs.h"
#include "link/nvidia/recipe.h"

typedef struct {
  const Recipe *recipe;
  NvlinkInputs inputs;
  Strings expected_ids; // the modules that nvlink should list
  const char *ident;    // the inputs' names, which nvcc writes into an image with debug information
  const char *stem;     // what the intermediate files are named after
  size_t job_limit;
  bool is_large; // has a megabyte or more of device code
  bool allows_large_image;
  Meanwhile meanwhile;
} FastLink;

typedef struct {
  InputObject *object;   // the device-link object; NULL without one
  const Command *failed; // the tool that failed; NULL here too means that the toolkit has an unknown shape
  const char *messages;  // what the tools printed
} LinkOutcome;

LinkOutcome fast_link(const FastLink *link);

// A device-link object in a temporary file, with a draft ready.
InputObject *open_device_link(const char *path);
