// The second stage of a link: finds and opens the files that the linker will read. It changes no file.
#pragma once
#include "link/host/driver.h"
#include "link/request.h"
#include "link/resolve/inputs.h"
#include "policy/rule.h"

typedef struct {
  Request request;            // with the role of a joined device link on the line, if none was chosen
  const HostLine *line;       // without -o
  const DriverAnswer *answer; // NULL if the driver did not have to be asked
  const Inputs *files;
} LinkInputs;

const LinkInputs *open_link_inputs(Request request);

// Fails for an input that is missing or of no use, or that is also the output.
void refuse_bad_inputs(const LinkInputs *in);

const InputFile *open_named_input(const LinkInputs *in, const char *option,
                                  const char *path); // fails for none

const char *runtime_on_line(const LinkInputs *in); // the CUDA runtime's file, or NULL
RuntimeKind runtime_of_link(const LinkInputs *in);
const char *output_name(const LinkInputs *in); // its soname, or else its base name

// The start of a command that compiles for the same processor, and needs no nvcc.
Command compiler_of_link(const LinkInputs *in);
