// Finds the device code behind a file's kernels, in the process as it will be loaded. That code may lie in
// several files: a kernel of one joined library calls a function of a second, and a third stores their image.
#pragma once
#include "audit/code/dry_link.h"
#include "audit/load/process.h"

typedef struct {
  const char *file;
  Units whole;          // compiled without -dc
  NamedModules modules; // all that its kernels can reach, as compiled; the file's own come first
  size_t own_modules;

  // What will run. With no images, the driver links the modules.
  Units images;
  bool shares_images;      // they hold other files' kernels too, which are not this file's to list
  const Module *optimized; // its kernels run in place of the ordinary ones; or NULL

  // A library that is opened after the first launch gets an image of its own. Another file's writable
  // __constant__ variables exist only once, so that image reads them by address, which is slower.
  Table foreign_constants;      // name -> the library that owns it; NULL to go by the module that has it
  bool always_reads_by_address; // the file has such an image however early it is loaded
} KernelCode;

KernelCode kernel_code_of(const Process *process, const Loaded *file); // after place_joined_files()

// For a file that no loader reads, such as a cubin or the object of a device link.
KernelCode kernel_code_in(const char *path, Units units);

// The module with the file's optimized kernels (runtime/joined/optimized.h), if it has one and will use it.
const Module *optimized_module_of(const Loaded *file);
