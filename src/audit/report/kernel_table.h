// Shows what kernels need of the GPU: as a table, as JSON, as Graphviz DOT, and as the change between two
// builds.
#pragma once
#include "analysis/costs.h"

// By architecture, the most registers first, and each kernel once.
KernelCosts in_table_order(KernelCosts costs);

void print_kernel_table(const char *path, KernelCosts costs);
void print_kernels_as_json(const char *path, KernelCosts costs);
void print_kernel_graph(KernelCosts costs);

// Says whether some kernel's registers or stack grew.
bool print_kernel_changes(KernelCosts before, KernelCosts now, bool as_json);
