// Runs a device link's tools directly. nvcc prints the image as a C array and has the host compiler parse
// that, which takes most of a large link's time and memory.
//
// Each architecture's nvlink, then its fatbinary, runs beside the others and beside the compile of the
// stub. The fat binaries' entries then become the stub's image section as they are.
#pragma once
#include "base/jobs.h"
#include "link/nvidia/nvlink_inputs.h"
#include "link/nvidia/stub.h"

// One image's way through the tools.
typedef struct {
  LinkedImage linked; // it has its pieces already if it came from the cache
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
  bool is_moved_aside; // the host link will move a large image out of the host code's way
} FastLink;

typedef struct {
  DeviceLinkObject *object; // the device-link object; NULL without one
  // The tool that failed. If this and `object` are both NULL, the tools' output had an unknown form, and the
  // link is left to nvcc.
  const Command *failed;
  const char *messages; // what the tools printed
} LinkOutcome;

// Fills in the images' results, too.
LinkOutcome fast_link(const FastLink *link);
