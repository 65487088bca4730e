// The context of one link. A program's main fills in what was asked, and each pass reads what earlier passes
// found and adds its own.
#pragma once
#include "link/cmdline/nvcc_line.h"
#include "link/host/driver.h"
#include "link/nvidia/toolkit.h"
#include "link/plan/bindings.h"

typedef enum {
  PRODUCT_LINKED_FILE,  // a program or shared library
  PRODUCT_DEVICE_LINK,  // the object of a bare -dlink
  PRODUCT_DEVICE_IMAGE, // a cubin or fat binary
  PRODUCT_SEALED_ARCHIVE,
} Product;

typedef struct Link {
  // What was asked.
  Settings settings;
  Toolkit toolkit;
  Product product;
  const char *output;
  Strings driver, words; // the host link's command, or the one that an nvcc line stands for
  NvccLine nvcc_line;    // its flags go into the device link
  bool through_nvcc;     // the line was nvcc's: nvcc runs the host compiler, and adds its libraries
  bool skips_device_link;
  bool uses_response_file;                   // the host link's command did
  bool takes_all_members;                    // as nvcc does, although the line is a host compiler's
  bool uses_temporary_files;                 // the unchanged command does
  bool adds_runtimes;                        // a one-word driver does, to a library too
  void (*judge_output)(const struct Link *); // fails if `staged` would give wrong results with its libraries

  // The inputs, and the plan.
  HostLine line;
  DriverAnswer *answer; // once the driver has been asked
  Strings traced_files; // that the linker read, although the line and the driver do not show it
  Inputs *inputs;
  Strings always_needed; // shared libraries to depend on, although the host code names nothing in them
  Strings missed_ids;    // modules that ld took although the plan did not expect it to
  Plan plan;

  // The work.
  const char *staged;       // where the output is written first
  InputObject *device_link; // the new one, if there is one
  JoinedFiles joined;       // of a joined link: itself, if it has modules, and its libraries
  JoinedSet set;
  InputObject *stored_image;
  const char *follower; // its object, if the file needs one
  Bindings bindings;
  bool passes_flags_on; // the object of a bare -dlink holds no image, and its host link is to make one
  bool analysed, analysed_output;
  Strings exports;  // symbols that a version script must not hide
  Table copies;     // temporary file on the line -> the path of the input that it stands for
  Strings tail;     // arguments for its end
  Strings head;     // files for the head of the line
  Strings unhidden; // functions that were compiled hidden, and are exported
  Table renamed;    // symbols that are bound by a private name
} Link;

// As far as the line tells, once its inputs are open.
RuntimeKind runtime_of_link(const Link *link);
bool has_cuda_libraries(const Link *link); // on the line
const char *output_name(const Link *link); // its soname, or else its base name
