// The commands that nvcc would run for a device link, read from --dryrun.
//
// Its text is not escaped, so it is shown placeholders, and never the user's file names.
#pragma once
#include "link/cmdline/nvcc_line.h"
#include "link/nvidia/dry_run.h"
#include "link/nvidia/toolkit.h"

#define INPUTS_PLACEHOLDER "cudasep_inputs.o"
#define OUTPUT_STEM "cudasep_output"
#define OUTPUT_PLACEHOLDER OUTPUT_STEM ".o"
#define FOLDERS_PLACEHOLDER "cudasep_folders"
#define LIBRARIES_PLACEHOLDER "cudasep_libraries"

#define REGISTER_OPTION "--register-link-binaries="

typedef struct {
  Strings argv;
  const char *arch;   // "sm_90", "compute_90"
  const char *output; // NULL where only PTX is kept
  const char *image;  // the fatbinary argument that names `output`
} NvlinkStep;

typedef struct {
  bool understood; // otherwise only `folders` holds anything, and nvcc itself must run
  Strings environment;
  Strings folders; // the toolkit's libraries
  VECTOR(NvlinkStep) nvlinks;
  Strings fatbinary;    // without the images
  size_t images_at;     // where they stood
  Strings stub;         // compiles link.stub
  const char *warnings; // nvcc's own, about the flags
} Recipe;

Strings device_link_flags(const NvccLine *line);
// Starts nvcc, so that other work can go on before recipe_for().
void ask_for_recipe(Toolkit *toolkit, Strings flags);
const Recipe *recipe_for(Toolkit *toolkit, Strings flags);
// For PTX alone the image is empty, and the driver links the modules.
bool links_machine_code(const Recipe *recipe);
bool optimizes_at_link(const NvlinkStep *step); // with -dlto
const char *tool_of_toolkit(const Recipe *recipe,
                            const char *name); // as nvcc finds it; PATH may lead to another
Strings toolkit_folders(Toolkit *toolkit, const NvccLine *line);

// Reads --dryrun's output.
Recipe read_recipe(const char *text);

// The command with which nvcc would have the host compiler link `arguments` to `output`; none if that is not
// known.
void ask_for_host_link(Toolkit *toolkit, const NvccLine *line);
Command host_link_command(Toolkit *toolkit, const NvccLine *line, Strings arguments, const char *output);
