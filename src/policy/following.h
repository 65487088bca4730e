// Two private libraries that hold one module each have a copy of its device variables, while the host flag
// that guards an upload may be one for the process. So a copy *follows*: until its own library writes it, it
// has the value that a sibling last uploaded. Files are *siblings* if they hold the module, and the loader
// would send its registration from one to the other under nvcc. The second copy would then never have been
// used, so following changes no build that worked.
//
// A copy follows only if no kernel writes it, every write of its library can be seen, and its library is not
// proved to set it. This file decides that. runtime/private/follower.c carries it out.
#pragma once
#include "host/call_graph.h"
#include "policy/ownership.h"

// The manifest holds these numbers.
enum {
  COPY_FOLLOWS = 1,
  COPY_CROSSES_SCOPES = 2, // only in version 1 of families: a flag outside the library guards its upload
  COPY_IS_HIDDEN = 4,      // its module has hidden visibility, so it has no siblings
  COPY_IS_OWN = 8,         // --cudasep-own names it
  COPY_HAS_SETTERS = 16,
  COPY_OF_HIDDEN_MODULE = 32, // only in version 1: its module is hidden, even if it crosses scopes
};

typedef struct {
  const char *name;   // on the device
  const char *anchor; // the symbol that siblings have in common
  unsigned flags;
  Strings setters; // entry points that surely upload it
} VariableCopy;
typedef VECTOR(VariableCopy) VariableCopies;

typedef struct {
  VariableCopies copies;
  Strings module_anchors; // those of modules; the other anchors are for inline variables
  Strings namers;         // the global functions that lead to a copy
  bool sees_all_uses;
} Following;

// Which of the file's calls of the runtime will not be watched (device/watching.h).
typedef struct {
  const bool *stays_unedited; // for each object; may be NULL
  unsigned unread_calls;      // the traits of the calls in code that was not read
} Watching;

typedef struct {
  const CallGraph *graph;
  const Ownership *ownership;
  Watching watching;
  Strings own; // the user's patterns
} FollowingQuestion;

Following decide_following(const FollowingQuestion *question);

// Objects for host link-time optimization can be read only once they are linked. This updates the setters and
// namers from the linked file, and says whether they have changed.
bool add_setters(Following *following, const Following *of_linked_file);
