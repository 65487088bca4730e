// Shows what kernels need of the GPU, and their calls into other sources: as a table, as JSON, and as
// Graphviz DOT.
#pragma once
#include "audit/load/kernel_survey.h"

// `path` is the first file on the command line.
void print_kernel_table(const char *path, KernelSurveys kernels);
void print_kernels_as_json(const char *path, KernelSurveys kernels);
void print_kernel_graph(KernelSurveys kernels);
