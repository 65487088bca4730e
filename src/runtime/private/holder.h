// What a private file carries so that uploads follow (policy/following.h).
//
// A *holder* stands for one link's copies of the device variables that may follow. Holders of one module form
// a *family*, and are each other's *siblings*. Files from different releases of cudasep meet through these
// structures, so a change to one needs a new name for the anchors.
#pragma once
#include "runtime/private/name_table.h"
#include <stdbool.h>

typedef struct {
  uint64_t name; // its hash
  uint32_t family, follows;
  uint32_t first_setter, setter_count; // entry points that surely upload it, in the record's list of them
} FollowedVariable;

// The link writes this. After it come the variables, the hashes of the setters' names, and two name tables:
// of the variables, whose values are their numbers, and of the exported functions that lead to any of them.
typedef struct {
  // The first families are those of modules. The rest are of inline variables, which many modules may define.
  uint32_t family_count, module_count;
  uint32_t variable_count, setter_count, variable_slots, namer_slots;
  uint64_t sees_all_uses; // every launch of the file is watched (device/watching.h)
} FollowingRecord;

static inline const FollowedVariable *variables_of(const FollowingRecord *record) {
  return (const FollowedVariable *)(record + 1);
}

static inline const uint64_t *setters_of(const FollowingRecord *record) {
  return (const uint64_t *)(variables_of(record) + record->variable_count);
}

static inline NameTable variable_names_of(const FollowingRecord *record) {
  return (NameTable){(const NameSlot *)(setters_of(record) + record->setter_count), record->variable_slots};
}

static inline NameTable namers_of(const FollowingRecord *record) {
  return (NameTable){variable_names_of(record).slots + record->variable_slots, record->namer_slots};
}

#define ANCHOR_FORMAT "__cudasep_family2_%016" PRIx64 // of the hash of a module's id or a variable's name

// A file exports one of these for each module, as its *anchor*. The loader gives all siblings the first, just
// as it would give them the first registrar under nvcc, and keeps that file loaded meanwhile.
typedef struct {
  struct Membership *first;
  uint64_t visitors; // threads that are going through the list
  uint64_t uploads;  // the number so far, which gives each upload its stamp
  bool was_used;     // by any member
} Family;

typedef struct Membership {
  struct Holder *holder;
  struct Membership *next;
} Membership;

// What the variable was registered with.
typedef struct {
  const void *shadow;
  size_t size;
} Copy;

typedef enum { UPLOAD_NOW, UPLOAD_NOW_PER_THREAD, UPLOAD_IN_STREAM, UPLOAD_IN_STREAM_PER_THREAD } UploadKind;

typedef struct {
  UploadKind kind;
  const void *source;
  size_t size, offset;
  int direction;
  void *stream;
} Upload;

// A file's own CUDA runtime, which alone knows its shadows. Each function that returns a number returns a
// CUDA error.
typedef struct {
  int (*locate)(void **address, const void *shadow);
  int (*upload)(const void *shadow, const Upload *upload);
  int (*fetch)(const void *shadow, const void *device_memory, size_t size); // and waits for that alone
  bool (*is_captured)(const Upload *upload);
  int (*exchange_capture_mode)(int *mode);
  int (*get_device)(int *device);
} Runtime;

// Each copy has a *stamp* in each context. It follows while that is STAMP_FOLLOWING. STAMP_APART says that
// its library may write it unseen. From FIRST_UPLOAD on, the stamp numbers the copy's latest upload within
// the family, so that a late sibling can find the newest value.
enum { STAMP_FOLLOWING, STAMP_APART, FIRST_UPLOAD };

// Each CUDA context has its own copies.
typedef struct ContextState {
  uint64_t context;
  struct ContextState *next;
  enum { NOT_CAUGHT_UP, CATCHING_UP, CAUGHT_UP } progress;
  uint64_t stamps[]; // for each variable
} ContextState;

typedef struct Holder {
  const FollowingRecord *record;
  Family *const *families; // in the record's order
  Membership *memberships; // likewise
  Copy *copies;            // for each variable
  uint32_t *by_shadow;     // a hash table with `variable_slots` slots, of one more than a variable's number
  const Runtime *runtime;
  ContextState *contexts;
  struct FirstCopy *delegates; // runtime/private/first_family.c
  const void *kin;             // equal for all holders that have a module in common
  bool has_siblings, was_used;
  bool is_late; // a sibling was in use before it was loaded
  struct Holder *next_in_file;
} Holder;

// The zeroed memory that the link sets aside for a holder's three arrays.
static inline size_t holder_memory_size(const FollowingRecord *record) {
  return record->family_count * sizeof(Membership) + record->variable_count * sizeof(Copy) +
         record->variable_slots * sizeof(uint32_t);
}
