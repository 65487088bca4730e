// Prints the text that cudasep.mk evaluates. $(shell) would turn a newline into a space, so "#" ends a line.
//
// A *step* makes one file with one command, and runs again when that command changes. The command of each
// finished step is kept in BUILD/.cudasep/, which is also how `clean` knows what to remove.
#pragma once
#include "make/cuda.h"

typedef struct {
  const Project *project;
  Cuda cuda;
  const char *toolchain; // a digest of what changes an output without showing in its command
  Table objects;         // a target's name -> ObjectFiles
  Table file_settings;   // a source's absolute path, "_" and a suffix -> value
} Build;

#define TOOLS "$(CUDASEP_TOOLS)" // as prerequisites

const char *project_value(const Build *build, const char *variable);
void print_line(const char *line);
void print_variable(const char *name, const char *value);

// `label` is what Make announces. After CC, CXX and NVCC it adds the source, which it finds by VPATH.
void print_step(const Build *build, const char *label, const char *output, const char *prerequisites,
                const char *command);
const char *depfile_flags(const Build *build, const char *output);

// The words, or "@FILE" for a list that could pass the system's limit on a command. `prerequisites` gains
// the files among them, and that file.
const char *listed_arguments(const Build *build, const char *name, Strings words, const char **prerequisites);
