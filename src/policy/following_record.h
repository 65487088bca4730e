// What a file stores of following (policy/following.h): a table for its follower, and a list in the manifest
// for check.
#pragma once
#include "policy/following.h"

bool is_anchor(const char *symbol); // of any version

typedef struct {
  Bytes record;    // a FollowingRecord of runtime/private/holder.h; empty if the file needs no follower
  Strings anchors; // in the record's order
  size_t memory_size;
} FollowerTable;

FollowerTable follower_table(const Following *following);

Bytes following_record(VariableCopies copies);
VariableCopies read_following_record(const ElfFile *file); // without the setters
