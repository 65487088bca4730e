// A late library must know the addresses of an earlier image's device functions, to recognize pointers to
// them (runtime/ptx/writer.h). It reads most from vtables. The *pointer list* is a small module that has the
// rest.
//
// It also gives each kernel that makes indirect calls 32 registers at least. That costs no occupancy, and
// lets the kernel call a late library's function that uses printf, assert or malloc.
#pragma once
#include "link/nvidia/device_link.h"

typedef struct {
  const Module *list; // NULL if the modules use no pointers to functions, or have no PTX
  Table statics;      // the static functions that it names, which their modules must export
} ListedPointers;

ListedPointers list_pointers(Modules modules, const DeviceLink *link);
