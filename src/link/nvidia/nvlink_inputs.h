// The files that give nvlink exactly the planned modules.
//
// nvlink goes by suffix, takes whole archives, and misreads thin archives and merged objects. So for all but
// a plain object it gets a temporary one with just the module in it.
#pragma once
#include "link/plan/plan.h"

typedef struct {
  Strings files;
  Strings folders, libraries; // -L and -l, which nvlink writes into the image: kept where they do no harm
  Table titles;               // temporary file -> the name that the user knows
  bool drops_unnamed;         // nvlink may leave out kernels and variables that no host code names
} NvlinkInputs;

// With no `line`, there are no -L and -l.
NvlinkInputs nvlink_inputs(const Plan *plan, const Image *image, const HostLine *line);
