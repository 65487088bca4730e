// Which kernels and device variables are a library's own. The rest are header-only: templates and inline
// variables of which one library's copy is as good as another's. A kernel or variable is own if
//   - it is defined strongly or locally; or
//   - it is a weak kernel that reaches a strong function or an own variable, or that has no state while its
//     module defines a strong function, which may have been inlined into it; or
//   - an own kernel reaches it.
// Code that cannot be read (LTO code alone) counts as own.
#pragma once
#include "device/graph.h"
#include "host/entities.h"

typedef struct {
  bool own;
  bool stateful;    // a variable that can be written, or a kernel that uses one
  bool may_differ;  // a weak kernel that is own: another library's of the same name may do something else
  bool relocatable; // compiled with -dc
  const DeviceNode *node; // NULL if its code cannot be read
} EntityTraits;

typedef struct {
  bool was_looked_at, has_all;
  Table by_variable; // -> Strings
} ModuleWriters;

typedef struct {
  DeviceGraph graph;
  Units units;            // those that the graph's modules were read from
  EntityTraits *traits;   // for each entity
  ModuleWriters *writers; // for each unit, filled in by writing_by_kernels()
} Ownership;

// Code that unpacks to more than `limit` is not read. In the graph, variables that were declared const are
// marked read-only.
Ownership *ownership_of_units(Units units, Entities entities, uint64_t limit);

typedef enum { NOT_WRITTEN, PERHAPS_WRITTEN, WRITTEN } Writing;

// Whether device code writes the variable. Only modules with a user among the nodes of `live` are read, and
// with `only_live` only such a writer counts.
Writing writing_by_kernels(const Ownership *ownership, const DeviceNode *variable, const bool *live,
                           bool only_live);
