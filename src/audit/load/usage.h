// Which of a file's code can run in this process, and so which of its kernels and device variables are in
// use. Code is dead if nothing leads to it, or if every way there passes a symbol that the loader finds in
// another file.
#pragma once
#include "audit/load/process.h"

typedef struct {
  NodeSet interposed; // the file's definitions that it does not itself use
  NodeSet live;
  NodeSet called;    // live without its static initializers
  bool *device_live; // by the device graph's nodes: what the live kernels reach
  bool *in_use;      // for each entity
} Usage;

// What has been worked out for a process whose symbols are bound. Zeroed but for `process`, it is ready.
typedef struct {
  const Process *process;
  Table first_exporters; // name -> Loaded
  Table other_imports;   // the names that files with no CUDA code import
  bool program_looks_up; // it calls dlsym, and not just from a static runtime
  Indices *bound_to;     // for each file, those of its symbols to which other CUDA files are bound
  Usage **by_order;
} Usages;

const Usage *usage_of(Usages *usages, Loaded *file);
