// Makes what reaches the device bind inside its own library.
#pragma once
#include "link/plan/plan.h"
#include "policy/reach.h"

// Where only -dlink is seen, the device-link object must do it: it refers to each symbol as protected.
void bind_by_visibility(const Settings *settings, const Reach *reach, ElfDraft *link);

// Where the whole link is seen, a dynamic list names what stays preemptible. Programs that are not
// position-independent can then still take the address of a bound function.
typedef struct {
  const Reach *reach;
  Table known;                // name -> Symbol: every global that the library is known to define
  Strings unhidden_functions; // their code was compiled on the promise that they bind locally
  bool by_visibility;         // the linker does not honour a list
} LibraryBinding;

LibraryBinding library_binding(const Plan *plan, const HostLine *line, const Reach *reach);

// Adds references to `head`, and the linker's options to `arguments`.
void bind_library(const LibraryBinding *binding, const HostLine *line, ElfDraft *head, Strings *arguments);

// Learns from the linked library, and says whether it must be linked again.
bool revise_binding(LibraryBinding *binding, const Plan *plan, const Object *library);
