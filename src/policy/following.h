// Two private libraries that hold one module each have a copy of its device variables, while the host flag
// that guards an upload may be one for the process. So a copy *follows*: until its own library sets it, it
// has the value that a sibling last uploaded. Siblings hold the same module, and the loader lets them see
// each other.
//
// A copy follows only if no kernel writes it, and its library is not proved to set it. This
// file decides that, and keeps the record by which check knows of it. runtime/follower.c carries it out.
#pragma once
#include "policy/data_use.h"

#define ANCHOR_PREFIX "__cudasep_family1_"

enum {
  COPY_FOLLOWS = 1,
  COPY_CROSSES_SCOPES = 2, // a flag that is seen to lie outside the library guards its upload
  COPY_IS_HIDDEN = 4,      // its module is, so it has no siblings
  COPY_IS_OWN = 8,         // the user has said so
  COPY_HAS_SETTERS = 16,
  COPY_OF_HIDDEN_MODULE = 32, // even if it crosses scopes
};

typedef struct {
  const char *name;   // on the device
  const char *anchor; // the symbol that siblings have in common
  unsigned flags;
  Addresses namers; // see runtime/follower.h
} VariableCopy;

typedef VECTOR(VariableCopy) VariableCopies;

typedef struct {
  const CallGraph *graph;
  const Ownership *ownership;
  const DataUses *data;
  const Table *bound; // the names that the rule binds
  Strings own;        // the user's patterns
} FollowingQuestion;

VariableCopies decide_following(const FollowingQuestion *question);

Bytes following_record(VariableCopies copies);
VariableCopies read_following_record(const ElfFile *file); // without the namers
