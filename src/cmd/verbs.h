// The commands of cudasep, each in a file of its own. Those with a result return whether all is well.
#pragma once
#include "cmd/options.h"

bool run_check(const Options *options);
bool run_graph(const Options *options);
bool run_inspect(const Options *options);
bool run_kernels(const Options *options);
bool run_diff(const Options *options);
bool run_repair(const Options *options);
void run_cache(const Options *options);
void list_templates(void);
void copy_template(const char *name, const char *destination);

// Where the files that come with the programs are.
const char *makefile_path(void);
const char *templates_folder(void);
