// What each kernel of a linked cubin needs of the GPU, and which of the functions that it calls are the
// cause. The linked code no longer says where a function came from, so the modules are read for that.
#pragma once
#include "device/graph.h"
#include "device/units.h"
#include "format/cubin.h"

#define STACK_CURE "call cudaDeviceSetLimit(cudaLimitStackSize, BYTES) first, or use a loop and direct calls"

typedef struct {
  const char *name;    // mangled
  const char *source;  // or NULL
  const char *library; // that the source belongs to; NULL for the kernel's own file
} ChainLink;

typedef VECTOR(ChainLink) Chain; // from a kernel down

typedef struct {
  const char *source, *library; // as in ChainLink
} SourceName;

// The modules that some linked code was made from.
typedef struct {
  DeviceGraph graph;
  VECTOR(SourceName) names; // by module
} Sources;

typedef enum { STACK_IS_KNOWN, STACK_RECURSES, STACK_CALLS_POINTER, STACK_GROWS } StackCause;

typedef struct {
  ChainLink kernel;
  Arch arch;
  Resources figures;
  uint64_t constant_variables; // the bytes of those that it reaches
  Chain to_registers, to_stack, to_shared, to_constant;
  StackCause stack_cause; // the end of `to_stack` does that
} KernelCost;

typedef VECTOR(KernelCost) KernelCosts;

// Of the linked code among `units`. The modules among them say where each function came from.
KernelCosts kernel_costs_in(Units units);
void add_kernel_costs(KernelCosts *costs, const CubinContents *cubin, Arch arch, const Sources *sources);

ChainLink link_to_node(const Sources *sources, const DeviceNode *node);
bool has_unknown_stack(const CubinContents *cubin);
const char *readable_name(ChainLink link);
const char *link_text(ChainLink link); // "fill(int*) [a_cu]"
const char *chain_text(Chain chain);
const char *stack_cause_text(const KernelCost *cost); // "descend(int) [a_cu] is recursive"
