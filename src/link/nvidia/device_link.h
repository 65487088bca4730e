// Makes the device link that a plan asks for. It runs NVIDIA's tools directly where nvcc's commands have a
// known form, and leaves the link to nvcc where they have not.
#pragma once
#include "base/jobs.h"
#include "link/cmdline/nvcc_line.h"
#include "link/nvidia/stub.h"

typedef struct {
  Toolkit *toolkit;
  const NvccLine *nvcc_line; // its flags go into the device link
  const HostLine *host_line; // its -L and -l do, where it stands for an nvcc line; else NULL
  const char *stem;          // the object's name without folder and suffix
  bool is_a_step;            // it is one step of a whole link, so its object is an intermediate file
  bool offers_variables;     // libraries that import its code may ask for its variables' addresses
  bool repeats_nvcc;         // its image is to be compared with one of nvcc's, so cudasep adds no option
  const char *image; // where to write a cubin or fat binary, when the line asks for one instead of an object
  const char *stub_source; // C source to use in place of the usual stub; else NULL
  const char *protection;  // the flag that gives that object the branch protection of the others; or NULL
} DeviceLink;

typedef struct {
  DeviceLinkObject *object; // with a draft; NULL for a cubin or fat binary, and after a failure
  const char *messages;     // what the tools printed
  const Command *failed;    // the tool that failed
  const char *problem;      // why no tool ran, or why their success does not count
  Strings warnings, notes;  // of cudasep's own
} DeviceLinkResult;

typedef VECTOR(Arch) Archs;
Archs targets_of_link(const Plan *plan, const DeviceLink *link);

const char *obstacle_to_parts(const DeviceLink *link); // why the flags call for one image, or NULL

// Prints nothing, so that after a failure another plan can be tried.
DeviceLinkResult try_device_link(const Plan *plan, const DeviceLink *link);

// Prints the tools' messages. After a failure, adds the cause and the cure, and exits.
void report_device_link(const DeviceLinkResult *result, const Plan *plan);

// The host object of libcudadevrt.a with that module (with NULL, any), which an image that launches kernels
// needs beside it.
const InputObject *find_device_runtime(const Inputs *inputs, const DeviceLink *link, const char *id);

// An object from generated C, by the compiler and flags that a device link would use.
DeviceLinkObject *compile_runtime_source(const DeviceLink *link, const char *source);
