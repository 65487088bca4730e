// Asks the compiler driver, with -###, what it would hand to the linker. That is the only way to learn of its
// sysroot, of -B and LIBRARY_PATH, and of what a wrapper such as mpicxx adds.
#pragma once
#include "link/cmdline/host_line.h"

// Set for the linker that cudasep runs, so that a one-word driver further down does not do the work again.
#define INSIDE_LINK "CUDASEP_INSIDE_LINK"

typedef VECTOR(Strings) Commands;

typedef struct {
  bool runs_nvcc;         // it is a script over nvcc
  const char *linker;     // NULL if the answer was not understood
  const char *compiler;   // the gcc behind a wrapper; may be NULL
  Strings folders;        // where libraries are looked for, in order
  HostLine before, after; // the inputs, and the options that bear on them, that it puts around the line's own
} DriverAnswer;

DriverAnswer ask_driver(const HostLine *line);
void add_drivers_items(HostLine *line, const DriverAnswer *answer);

// What the driver would run for these arguments. Temporary files that the commands name lie in the scratch
// folder.
Commands commands_of_driver(Strings driver, Strings arguments);
