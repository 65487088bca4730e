// The first stage of a link: what the command line asks for. A program's main fills it in.
#pragma once
#include "link/cmdline/nvcc_line.h"
#include "link/cmdline/settings.h"
#include "link/nvidia/toolkit.h"

typedef enum {
  PRODUCT_LINKED_FILE,  // a program or shared library
  PRODUCT_DEVICE_LINK,  // the object of a bare -dlink
  PRODUCT_DEVICE_IMAGE, // a cubin or fat binary
  PRODUCT_SEALED_ARCHIVE,
} Product;

// A *lesson* is what a failed attempt has shown, and no plan could foresee. The next attempt starts with it.
typedef struct {
  Strings missed_ids;      // modules that the host linker took, although the plan did not
  Strings missed_archives; // that the linker read, although the line and the driver do not show them
  bool needs_fallbacks;    // unreadable device code did not link without those of --cudasep-fallback
  size_t spoilt_modules;   // the number of modules in a link that unused archive members made fail
} Lessons;

typedef struct {
  Settings settings;
  Toolkit *toolkit;
  Product product;
  const char *output;
  Strings driver, words; // the host link's command, or the one that an nvcc line stands for
  NvccLine nvcc_line;    // its flags go into the device link
  bool through_nvcc;     // the line was nvcc's: nvcc runs the host compiler, and adds its libraries
  bool skips_device_link;
  bool uses_response_file;   // the user's host link had an @file
  bool takes_all_members;    // take every module of an archive as nvcc does, although the line is g++'s
  bool uses_temporary_files; // the user's command needs some, so it cannot be run by exec
  bool adds_runtimes;        // cudasep-g++ and its kin add the CUDA runtime to a library too
  Lessons lessons;

  // Fails if `staged` would give wrong results with the libraries in these folders.
  void (*judge_output)(const Settings *, const char *staged, const char *output, Strings folders);
} Request;
