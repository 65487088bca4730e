// The command line of cudasep.
#pragma once
#include "base/base.h"

typedef enum {
  CHECK,
  INSPECT,
  GRAPH,
  DIFF,
  REPAIR,
  NEW_PROJECT,
  CACHE,
  MAKEFILE,
  MAKE_RULES,
  VERSION,
  HELP
} Verb;

typedef struct {
  Verb verb;
  Strings operands;
  bool json, warn, local, kernels, fail_on_growth, clear, data; // options.c has their meanings
  Strings gpus, library_path, find, own, share, output;
} Options;

Options parse_options(char **arguments); // those after the program's name
void print_usage(void);
