// Adds to an object the code that a file runs when it is loaded (src/runtime), with the
// tables that it goes by. The programs carry each *piece* of that code compiled for their own processor, so
// most links compile nothing.
#pragma once
#include "base/spawn.h"
#include "device/object.h"
#include "format/elf_draft.h"
#include "policy/following_record.h"

typedef struct {
  ElfDraft *draft;
  uint16_t machine;
  const char *key;                          // tells this object from others in one file
  Command (*compiler)(const void *context); // for another processor: the start of a command that compiles C
  const void *context;
} Carrier;

// The ways to reach thread-local data that need a piece of their own (runtime/private/thread_data.h).
typedef enum { THREAD_OFFSETS = 1, THREAD_DESCRIPTORS = 2 } ThreadAccess;
unsigned thread_access_in(const ElfFile *file); // an object or a linked file

void add_binder(const Carrier *carrier, Bytes rival_record, unsigned thread_access);
void add_follower(const Carrier *carrier, const FollowerTable *table);

// For a joined file, the draft is that of its stub (link/joined/joined_stub.h). The stub calls functions of
// the piece, by names that start with this prefix.
const char *joining_prefix(const Carrier *carrier);
void add_joining(const Carrier *carrier, const Object *stub);

void add_private_ptx(const Carrier *carrier, const Object *stub); // for a private library that is linkable
