// A device link without nvcc's detour through hex text.
//
// Each architecture's nvlink, then its fatbinary, runs beside the others and beside the compile of the
// stub. The fat binaries' entries then become the stub's image section as they are.
#pragma once
#include "base/jobs.h"
#include "link/nvidia/nvlink_inputs.h"
#include "link/nvidia/stub.h"

// One image's way through the tools.
typedef struct {
  LinkedImage linked; // with its pieces already if it need not be linked
  NvlinkInputs inputs;
  const char *ident;    // the inputs' names, which nvcc writes into an image with debug information
  const char *messages; // what the tools printed for it
  bool was_cached;
} ImageLink;

typedef VECTOR(ImageLink) ImageLinks;

typedef struct {
  Toolkit *toolkit;
  const Recipe *recipe;
  const Plan *plan;
  ImageLinks images;
  const char *stub_source; // in place of the stub that the plan calls for; may be NULL
  const char *stem;        // what the intermediate files are named after
  const char *protection;  // see DeviceLink
  size_t job_limit;
  bool splits_lto; // see link/nvidia/lto.h
  bool offers_variables, allows_large_image, caches_stub;
  bool is_moved_aside; // if it is large, by the host link that follows
} FastLink;

typedef struct {
  InputObject *object;   // the device-link object; NULL without one
  const Command *failed; // the tool that failed; NULL here too means that the toolkit has an unknown shape
  const char *messages;  // what the tools printed
} LinkOutcome;

// Fills in the images' results, too.
LinkOutcome fast_link(const FastLink *link);
