// What each kernel of a linked cubin needs of the GPU, and which of the functions that it calls are the
// cause. The linked code no longer says where a function came from, so the modules are read for that.
#pragma once
#include "device/units.h"
#include "format/cubin.h"

#define STACK_CURE "call cudaDeviceSetLimit(cudaLimitStackSize, BYTES) first, or use a loop and direct calls"

typedef struct {
  const char *name;   // mangled
  const char *source; // or NULL
} ChainLink;

typedef VECTOR(ChainLink) Chain; // from a kernel down

typedef struct {
  ChainLink caller, callee;
} Crossing;

typedef enum { STACK_IS_KNOWN, STACK_RECURSES, STACK_CALLS_POINTER, STACK_GROWS } StackCause;

typedef struct {
  ChainLink kernel;
  Arch arch;
  Resources figures;
  uint64_t constant_variables; // the bytes of those that it reaches
  Chain to_registers, to_stack, to_shared, to_constant;
  StackCause stack_cause;     // the end of `to_stack` does that
  VECTOR(Crossing) crossings; // calls from one source into another
} KernelCost;

typedef VECTOR(KernelCost) KernelCosts;

// Of the linked code among `units`. The modules among them say where each function came from.
KernelCosts kernel_costs_in(Units units);

bool has_unknown_stack(const CubinContents *cubin);
const char *readable_name(ChainLink link);
const char *link_text(ChainLink link); // "fill(int*) [a_cu]"
const char *chain_text(Chain chain);
const char *stack_cause_text(const KernelCost *cost); // "descend(int) [a_cu] is recursive"
