// How joined files find each other. Symbols would not do, since Python opens each module in a scope of its
// own. So each file has an ELF note that points to its data. Files from different releases of cudasep meet
// through these structures alone: a change to one needs a new type of note.
#pragma once
#include "runtime/cuda_runtime.h"
#include <stdint.h>

#define NOTE_OWNER "cudasep"
enum { MEMBER_NOTE = 1, STORED_IMAGE_NOTE = 2 };
enum { NOTE_SIZE = 28 };

// The note holds the distance to `symbol`, so that the loader need not relocate it.
#define DEFINE_NOTE(type, symbol)                                                                            \
  __asm__(".pushsection .note.cudasep, \"a\", %note\n.balign 4\n.long 8, 8, " #type "\n.asciz \"" NOTE_OWNER \
          "\"\n.quad " #symbol " - .\n.popsection")

#define EMPTY_IMAGE                                                                                          \
  { 0x00100001ba55ed50, 0 } // a fat binary's header, and no entry

// The first file to start does the work for all that join it.
typedef struct {
  void (*settle)(void); // a file has started, or more of its modules have called in
  void (*use)(void);    // device code is about to be used
  char (*initialize_managed)(char (*initialize_module)(void **handle));
} Leader;

typedef struct {
  const unsigned char *record, *record_end;
  const Wrapper *const *modules;     // in the record's order
  Callback *callbacks;               // NULL until the module has called in
  void (*const *constructors)(void); // that make the modules call in; NULL where one is not known
  unsigned callers, arrived;
  int started;                        // its own constructor has run
  void **(*runtime)(const Wrapper *); // tells one CUDA runtime from another
  const Leader *leader;
  const char *complaint; // to print when it is first used
  Wrapper wrapper;       // of an image of which it is the first member
  uint64_t empty_image[2];
} JoinedMember;

// One image of several, if the link was incremental.
typedef struct {
  const Wrapper *wrapper;  // its list of modules has room for them
  const uint64_t *modules; // the code_hash of those that register with it, and then of its copies
  unsigned callers, count;
} StoredPart;

// The driver's work, done at link time. It serves while the files' modules are those that it was made of.
typedef struct {
  uint64_t key, part_count;
  const StoredPart *parts;
} StoredImage;
