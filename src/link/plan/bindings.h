// Puts the binding rule's question for one link: which objects, which runtime, and what the user has asked
// for, by cudasep's options or by the linker's own.
#pragma once
#include "link/plan/plan.h"
#include "policy/rule.h"

typedef struct {
  Table object_data; // path -> DataChoice
  bool exports_all;  // a program does, to its plugins
  BindingRequest request;
} BindingQuestion;

// The rule is applied to the plan's objects in the background. Their host code is read at once, and their
// device code from continue_bindings() on, so that it can come from the cache.
typedef struct PendingBindings PendingBindings;
PendingBindings *start_bindings(const Plan *plan, BindingQuestion question);
void continue_bindings(PendingBindings *pending);
Bindings finish_bindings(PendingBindings *pending);

// Objects for link-time optimization can be read only once they are linked. This adds what the rule finds in
// the linked file, and says whether that is anything new.
bool add_bindings_of_linked_file(Bindings *bindings, const ElfFile *linked, const BindingQuestion *question);
