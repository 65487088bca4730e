// What check has to say. A finding is a fault, which gives wrong results or fails at run time, or a note,
// which may only surprise. Each kind has an id, an effect and a cure.
#pragma once
#include "base/base.h"

typedef enum {
  // Faults that give wrong results with no error.
  STALE_DEVICE_LINK,
  STALE_IMPORT,
  INTERPOSED_LAUNCHER,
  INTERPOSED_KERNEL,
  INTERPOSED_VARIABLE,
  INTERPOSED_VTABLE,
  SHARED_GUARD,
  SPLIT_RUNTIME,
  UNSET_VARIABLE,
  SPLIT_SINGLETON,
  SPLIT_FRAMEWORK,
  IGNORED_OVERRIDE,
  // Faults that make loading or a CUDA call fail.
  FIRST_LOUD_FAULT,
  INTERPOSED_REGISTRATION = FIRST_LOUD_FAULT,
  DUPLICATE_MODULE,
  MISSING_MODULE,
  NO_DEVICE_LINK,
  NO_CODE_FOR_GPU,
  SPLIT_KERNEL_ADDRESS,
  UNDEFINED_DEVICE_SYMBOL,
  CLASHING_DEVICE_SYMBOL,
  JOINED_STATIC_RUNTIME,
  UNLINKED_OFFLOADING,
  UNRESOLVED_PTX,
  REGISTER_LIMIT,
  CONSTANT_BANK,
  HIDDEN_KERNEL,
  RUNTIME_TOO_OLD,
  RUNTIME_TOO_NEW,
  NO_RUNTIME,
  FIRST_NOTE,
  SEVERAL_RUNTIMES = FIRST_NOTE,
  PRIVATE_VARIABLE,
  LEGACY_DRIVER_API,
  EMPTY_DEVICE_LINK,
  UNUSED_IMAGE,
  IDENTICAL_KERNELS,
  OVERRIDDEN_LAUNCHER,
  SHARED_FLAG,
  PARTIAL_CODE_FOR_GPU,
  STALE_STORED_IMAGE,
  STALE_INLINING,
  UNKNOWN_STACK_SIZE,
  LOST_SETMAXNREG,
  LIBRARY_NOT_FOUND,
  NOT_CHECKED,
} FindingKind;

typedef struct {
  const char *id; // stable from release to release
  const char *effect, *cure;
} Explanation;

typedef struct {
  FindingKind kind;
  const char *message;
  Table files;       // by name; the one that suffers comes first
  Table symbols;     // by mangled name
  bool is_suspicion; // nothing was seen to be wrong, but it could not be proved right; a link only warns
} Finding;

typedef struct {
  VECTOR(Finding *) all;
  Table by_message;
} Findings;

// Findings of one kind with one message are one finding. `other` and `symbol` may be NULL.
Finding *add_finding(Findings *findings, FindingKind kind, const char *message, const char *file,
                     const char *other, const char *symbol);

const Explanation *explanation_of(const Finding *finding);
Strings readable_symbols(const Finding *finding);
bool is_fault(const Finding *finding);
bool gives_wrong_results(const Finding *finding); // surely, and with no error
size_t count_faults(const Findings *findings);

const char *list_briefly(Strings names); // "a and b", "a, b, c and 7 more"
