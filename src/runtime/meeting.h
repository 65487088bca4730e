// What each joined file, a *member*, shows to the others. The first member to start becomes the *leader*, and
// its code does the work for all. Files from different releases of cudasep meet through these structures.
#pragma once
#include "runtime/carried.h"
#include "runtime/marks.h"

// The release that introduced joining knows only the first two structures. It finds a member by an ELF note
// that holds the distance to it.
#define NOTE_OWNER "cudasep"
enum { UNUSED_NOTE = 0, MEMBER_NOTE = 1, NOTE_SIZE = 28 };

// The note is filled in at run time, since patchelf would move it away from the member. It is not writable,
// since that would make the linker's whole first segment writable.
#define DEFINE_UNUSED_NOTE                                                                                   \
  __asm__(".pushsection .note.cudasep.member, \"a\", %note\n.balign 4\n.long 8, 8, 0\n.asciz \"" NOTE_OWNER  \
          "\"\n.long 0, 0\n.popsection")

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
  Wrapper wrapper;       // of an image that the driver links, and of which it is the first member
  uint64_t empty_image[2];
} MemberBase;

#define EMPTY_IMAGE                                                                                          \
  { 0x00100001ba55ed50, 0 } // a fat binary's header, and no entry

// What a forwarded runtime function does with the kernel or variable that it is given. A member may serve
// under a leader of the release that introduced these, which tells more of them apart than today's does.
typedef enum {
  CALL_NAMES_NONE,
  CALL_QUERIES,
  CALL_SETS_ATTRIBUTE,
  CALL_KEEPS,               // a handle, or an address or graph node through which a variable can be written
  CALL_KEEPS_IN_PARAMETERS, // a cudaKernelNodeParams names the kernel
  CALL_KEEPS_IN_NODE,       // a cudaGraphNodeParams does
  CALL_ADDS_EDGES,          // to a graph; the position is that of their count
  CALL_GETS_HANDLE,
  CALL_LAUNCHES,
  CALL_LAUNCHES_HANDLE,
  CALL_LAUNCHES_WITH_CONFIGURATION,
  CALL_UPLOADS,
  CALL_UPLOADS_IN_STREAM,
  CALL_INITIALIZES_MANAGED,
  CALL_REGISTERS_KERNEL, // these three come last
  CALL_REGISTERS_VARIABLE,
  CALL_REGISTERS_MANAGED,
} CallKind;

typedef struct {
  const char *name;
  CallKind kind;
  unsigned position; // of the argument that names the kernel or variable, in machine words
  void *function;    // the runtime's, once it has been looked up
} Forwarded;

// One call on its way to the runtime. The leader may change its arguments, or where it goes.
typedef struct {
  const Forwarded *forwarded;
  void **registers, **stack; // its arguments
  void *target;
} ForwardedCall;

typedef struct Member {
  MemberBase base;
  int is_private;
  void (*route)(struct Member *member, ForwardedCall *call); // NULL under a leader of the earlier release
  void (*collect)(ForwardedCall *call);                      // set while the leader runs one of its callbacks
  void *known;                                               // the leader's own
} Member;

// What a member has that a leader of the earlier releases does not know. Those complain of marks of an
// unknown kind, so this one has a signature of its own, and its version as its kind.
#define EXTRAS_SIGNATURE "cudase+"
enum { EXTRAS_VERSION = 1 };

typedef struct {
  const MemberBase *member;
  const char *linked_name; // see JoinedFile
  // See link/joined/pointer_list.h.
  const void *pointer_list;             // its fat binary, or NULL
  const void *const *exporting_modules; // for each module, the fat binary to link in its place, or NULL
  uint64_t pointer_list_digest[2];
  const unsigned char *names_of_lists; // see next_pointer_list()

  const struct OptimizedKernels *optimized; // see runtime/joined/optimized.h; or NULL
  // The leader stores here what the file's cudasep_ptx() calls. NULL if the file is not linkable.
  const char *(**write_ptx)(const Member *member);
} MemberExtras;

#ifndef PIECE_PREFIX // the generated stub defines these
extern Member cudasep_member __attribute__((visibility("hidden")));
extern const uint64_t cudasep_code_digest __attribute__((visibility("hidden"))); // of this folder's text
#endif
