// Applies the binding rule (policy/rule.h) to a link. It gathers the rule's inputs from the plan, from
// cudasep's options and from the linker's own.
#pragma once
#include "link/plan/plan.h"
#include "policy/rule.h"

typedef struct {
  Table object_data; // path -> DataChoice
  bool exports_all;  // -rdynamic: a program's plugins can see its symbols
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
