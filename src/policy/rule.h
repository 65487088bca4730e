// The rule that says which host symbols a private library binds against a rival: those that belong to its
// device image, and none that belong to the process. A launcher is bound, for example, and a logger is not.
//
// The link applies the rule to objects, and `cudasep repair` to a linked library. `cudasep check` judges by
// the same analyses. docs/binding.md gives the rule as a table.
#pragma once
#include "policy/following.h"
#include "policy/leads.h"

typedef enum { RUNTIME_NONE, RUNTIME_SHARED, RUNTIME_STATIC } RuntimeKind;

typedef enum { DATA_BY_RULE, DATA_PRIVATE, DATA_SHARED } DataChoice;

typedef struct {
  Strings own, share;        // the user's patterns
  const DataChoice *objects; // the user's choice for each object's data; may be NULL
  bool may_have_own_runtime; // it may have a static CUDA runtime; that is settled when it is loaded
  bool shares_image;         // with the other libraries of a group
  Watching watching;
} BindingRequest;

typedef enum {
  BOUND_FUNCTION,
  BOUND_TABLE,  // constant data that points to such a function: a vtable, a table of operations
  BOUND_KERNEL, // a stub
  BOUND_SHADOW,
  BOUND_DATA,
} BoundKind;

typedef struct {
  BoundKind kind;
  const HostSymbol *symbol;
  const char *reason; // for --cudasep-explain; `cause` completes the sentence
  const char *cause;  // a mangled name, or NULL
  bool asked;         // by the user
  bool for_runtime;   // it leads to no own entity, and is bound only where runtimes differ
} Bound;

typedef struct {
  Table bound;              // name -> Bound, hidden symbols too
  Strings hooks;            // weak functions that reach an own kernel or variable, and are left replaceable
  bool initializer_reaches; // a static initializer may use the device
  bool has_identity;        // a second copy of its device code would differ: it has state or pointers
  bool applied;             // false where the rule was not asked
  Strings shared;           // the symbols that the user leaves to the loader
  Leads leads;
  Following following;
} Bindings;

Bindings apply_rule(const CallGraph *graph, const Ownership *ownership, const BindingRequest *request);

bool initializer_reaches_device(const CallGraph *graph);
