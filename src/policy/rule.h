// The one rule for what a private library binds: what belongs to an image, and nothing that belongs to the
// process. The linker applies it to objects, and repair to a linked library. check judges by the same
// ownership, the same runtime calls and the same guards. docs/binding.md gives the rule as a table.
#pragma once
#include "policy/following.h"

typedef enum { RUNTIME_NONE, RUNTIME_SHARED, RUNTIME_STATIC } RuntimeKind;

typedef enum { DATA_BY_RULE, DATA_PRIVATE, DATA_SHARED } DataChoice;

typedef struct {
  Strings own, share;        // the user's patterns
  const DataChoice *objects; // the user's choice for each object's data; may be NULL
  RuntimeKind runtime;       // RUNTIME_NONE where it is not known
  bool data_stays_nameable;  // a program can name data although it is bound
  // Binding by protected visibility stops the link of a program that names the symbol.
  bool protects_data, protects_tables;
  bool shares_image; // with the other libraries of a group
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
  const char *reason;  // a clause, which `cause` ends if there is one
  const char *cause;   // a mangled name, or NULL
  bool asked;          // by the user
  bool perhaps_absent; // for the linker: its object may not be in the host link
  bool used_inside;    // the library refers to it itself
} Bound;

typedef struct {
  Table bound;              // name -> Bound, hidden symbols too
  Strings hooks;            // weak functions that reach an own kernel or variable, and are left replaceable
  bool initializer_reaches; // a static initializer may use the device
  bool has_identity;        // its modules have variables, or functions whose address is taken
  bool applied;             // false where the rule was not asked
  Strings shared;           // the symbols that the user leaves to the loader
  VariableCopies copies;    // of the device variables that a sibling may hold too
} Bindings;

Bindings apply_rule(const CallGraph *graph, const Ownership *ownership, const BindingRequest *request);

bool initializer_reaches_device(const CallGraph *graph);
