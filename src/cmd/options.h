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
  bool json;            // --json
  bool warn;            // --warn
  bool local;           // --local: plugins are opened with RTLD_LOCAL
  Strings gpus;         // --gpu
  Strings library_path; // --library-path
  Strings find;         // --find
  bool kernels;         // --kernels
  bool fail_on_growth;  // --fail-on-growth
  bool clear;           // --clear
  bool data;            // --data
  Strings own, share;   // --own, --share
  Strings output;       // -o
} Options;

Options parse_options(char **arguments); // those after the program's name
void print_usage(void);
