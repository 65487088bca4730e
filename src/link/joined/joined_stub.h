// What a joined link makes in place of an ordinary device link: C that is generated here, over the sources of
// src/runtime.
#pragma once
#include "link/nvidia/stub.h"

typedef struct {
  const char *piece_prefix; // see link/rewrite/pieces.h

  // See MemberExtras in runtime/meeting.h.
  const char *linked_name; // "" if this link does not know it
  const Module *pointer_list;
  Modules
      exporting; // for each module and copy of the image: itself, or what link/joined/exports.h makes of it
  Bytes optimized;
} JoinedExtras;

// What takes the calls of the plan's modules, and joins them to the other files' when it is loaded.
// `record` is joined_record()'s, for the modules and copies of the plan's image. `release` is the toolkit's.
const char *joined_stub_source(const Plan *plan, Bytes record, const JoinedExtras *extras, unsigned release);

typedef struct {
  uint64_t key;
  bool is_requested; // these two as in runtime/marks.h
  uint64_t is_plain;
  Table identities; // id -> JoinedModule
} StoredDescription;

// The holder of the plan's images.
const char *stored_image_source(const Plan *plan, const StoredDescription *description);
