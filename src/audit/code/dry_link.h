// Works out what a link of some modules would give, without running nvlink. The driver links joined libraries
// when they are loaded, so no file holds their linked code, and this is all that can be known of it.
#pragma once
#include "analysis/costs.h"

typedef struct {
  const Unit *module;
  SourceName name;
} NamedModule;

typedef VECTOR(NamedModule) NamedModules;

typedef struct {
  Arch arch;
  Sources sources;
  CubinContents code; // has a symbol for each node of the sources' graph, under the node's number
  bool *has_figures;  // by node: false for a function that is undefined, or that has only PTX
} DryLink;

// Of two definitions of one name and strength, the earlier module's is taken. Nothing is inlined.
DryLink link_dry(NamedModules modules, Arch arch);

// Gives each kernel the figures of all that it calls, as nvlink does.
void add_up_figures(DryLink *link);

// The kernel or function `start`, and all that it calls by name, nearest first.
Indices call_tree(const CubinContents *code, uint32_t start);
