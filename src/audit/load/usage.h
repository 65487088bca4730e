// Which of a file's code can run in this process, and so which of its kernels and device variables are in
// use. Code is dead if nothing leads to it, or if every way there passes a symbol that the loader finds in
// another file.
#pragma once
#include "audit/load/process.h"

typedef struct {
  NodeSet interposed; // the file's definitions for which the loader has chosen another file's
  NodeSet live;       // the host code and data that can be reached
  NodeSet called;     // the same, without what only static initializers reach
  bool *device_live;  // by the device graph's nodes: what the live kernels reach
  bool *in_use;       // for each entity
} Usage;

// A cache of each file's Usage. Start with `process` set, after bind_symbols(), and all else zeroed.
typedef struct {
  const Process *process;
  Table first_exporters; // name -> Loaded
  Table other_imports;   // the names that files with no CUDA code import
  bool program_looks_up; // it calls dlsym, and not just from a static runtime
  Indices *bound_to;     // for each file, those of its symbols to which other CUDA files are bound
  Usage **by_order;
} Usages;

const Usage *usage_of(Usages *usages, Loaded *file);
